#pragma once

#include <array>
#include <deque>
#include <functional>

#include "lang/promela/run/distinct_ways.hpp"
#include "lang/promela/run/effects.hpp"
#include "lang/promela/run/executor.hpp"

namespace trawl::promela {

class Interpreter final : public Executor {
 public:
  using Listener = std::function<void(const Run&, std::span<const Happening>)>;

  Interpreter(const System& system, std::span<std::uint8_t> coverage);

  void initial_state(Successors& out);
  bool expand(StateView state, const Selection& selection, Successors& out) override;
  bool evaluate(StateView state, bool timeout, std::span<std::uint64_t> values) override;

  /// Ends an expansion: writes the edges of inner cycles that expand() has held back, so that they follow
  /// those of all processes. It may take several calls of expand(), since native code asks for one at a time.
  void write_held_back(StateView state, Successors& out);
  [[nodiscard]] bool holds_back() const noexcept { return holds_back_; }

  /// Has `listener` told how each edge came about, just before it is written. Returns the one before.
  Listener listen(Listener listener);
  /// Whether an atomic sequence has been found to have a cycle.
  [[nodiscard]] bool met_cycle() const noexcept { return met_cycle_; }
  /// For looking at a state between expansions.
  [[nodiscard]] Machine& machine() noexcept { return machine_; }

 private:
  struct Level {
    Run run;
    std::vector<Move> moves;
    std::size_t next = 0;
    std::size_t entered = 0;  ///< states on the way that had no other move left, and so share this level
  };

  struct HeldBack {
    Run run;
    std::vector<Happening> happenings;
    std::uint32_t initiator = 0;
  };

  void expand_inside();
  /// Opens the state from which walks start.
  void start_from(StateView state);
  [[nodiscard]] std::vector<Happening> turn_of_loop();
  bool expand_process(std::uint32_t pid);
  void expand_looping(std::uint32_t pid);
  void list_distinct_ways(std::uint32_t pid, AtomicGraph& graph);
  /// The edge for a transition that is too long.
  Run give_up(std::uint32_t pid);
  /// Returns whether the process has a move.
  bool walk(std::uint32_t pid, WalkVisitor& visitor);
  Level& level(std::size_t depth);
  void write(Run& run, std::uint32_t initiator) { write(run, initiator, effects_.log(run)); }
  void write(Run& run, std::uint32_t initiator, std::span<const Happening> happenings);
  void write_changes(const Run& run);

  const System& system_;
  Machine machine_;
  Effects effects_;
  Listener listener_;
  std::deque<Level> levels_;
  bool met_cycle_ = false;

  // Of the current expansion.
  StateView source_;
  StateView start_;  ///< the source, or what an inside state has reached
  std::uint32_t processes_ = 0;
  Selection selection_;
  Successors* out_ = nullptr;
  std::array<std::vector<HeldBack>, DistinctWays::passes> held_back_;
  bool holds_back_ = false;
};

}  // namespace trawl::promela
