#pragma once

#include <deque>
#include <functional>

#include "lang/promela/run/effects.hpp"
#include "lang/promela/run/executor.hpp"

namespace trawl::promela {

/// Follows a walk through the transitions of one process, depth first.
class WalkVisitor {
 public:
  virtual ~WalkVisitor() = default;
  /// A process keeps control in this state and can go on. Returns whether to follow it.
  virtual bool enter(Run& run) = 0;
  /// All that follows the state entered last has been visited.
  virtual void leave() {}
  /// The transition ends here.
  virtual void arrive(Run& run) = 0;
  /// Abandons the walk.
  bool stopped = false;
};

class Interpreter final : public Executor {
 public:
  using Listener = std::function<void(const Run&, std::span<const Happening>)>;

  Interpreter(const System& system, std::span<std::uint8_t> coverage);

  void initial_state(Successors& out);
  bool expand(StateView state, const Selection& selection, Successors& out) override;
  bool evaluate(StateView state, bool timeout, std::span<std::uint64_t> values) override;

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

  bool expand_process(std::uint32_t pid);
  void expand_looping(std::uint32_t pid);
  void give_up(std::uint32_t pid);
  /// Returns whether the process has a move.
  bool walk(std::uint32_t pid, WalkVisitor& visitor);
  Level& level(std::size_t depth);
  void write(Run& run, std::uint32_t initiator);
  void write_events(const Run& run);

  const System& system_;
  Machine machine_;
  Effects effects_;
  Listener listener_;
  std::deque<Level> levels_;
  bool met_cycle_ = false;

  // Of the current expansion.
  StateView source_;
  std::uint32_t processes_ = 0;
  Selection selection_;
  Successors* out_ = nullptr;
};

}  // namespace trawl::promela
