// SPIN and trawl make the same automaton of a proctype, but for statements that do nothing: each keeps some
// jumps and skips that the other drops. So a run can be followed in both at once. Where a process has a
// choice, both list the same options, and the order of the text pairs them.

#pragma once

#include <map>
#include <span>
#include <vector>

#include "lang/promela/run/effects.hpp"
#include "lang/promela/trail/spin_table.hpp"

namespace trawl::promela {

/// A statement that SPIN executes.
struct SpinStep {
  std::uint32_t pid = 0;  ///< ours, or claim_pid
  std::uint32_t transition = 0;
  bool is_idle = false;  ///< it does nothing, and involves no choice
};

/// Where each process stands in both automata. A copy goes on by itself.
class SpinCursor {
 public:
  /// Both must outlive it.
  SpinCursor(const Program& program, const SpinTable& table) : program_(&program), table_(&table) {}

  /// Appends SPIN's statements for one edge. Throws TraceMismatch if the automata differ.
  void follow(std::span<const Happening> happenings, std::vector<SpinStep>& steps);

 private:
  struct Position {
    const SpinTable::Automaton* automaton = nullptr;
    std::uint32_t state = 0;
    Id point = none;
  };

  Position& position_of(const Happening& happening);
  void follow(const Happening& happening, std::vector<SpinStep>& steps);
  [[nodiscard]] bool is_idle(Id point) const;

  const Program* program_;
  const SpinTable* table_;
  std::map<std::uint32_t, Position> positions_;
};

}  // namespace trawl::promela
