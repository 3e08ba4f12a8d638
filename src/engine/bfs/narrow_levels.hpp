// A level on several ranks costs a few exchanges, however narrow it is, and some models have millions of
// narrow levels. So every rank expands a stretch of them by itself, guessing that a state is new unless it
// has seen it in a stretch. One exchange then tells how far the guess was right, and each rank keeps its own
// share up to there.

#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "engine/runtime/visited_states.hpp"

namespace trawl::engine {

class NarrowLevels {
 public:
  /// What the expansion of one level gave.
  struct Level {
    std::size_t end;  ///< of its new states in Stretch::states
    std::uint64_t transitions;
  };
  struct Stretch {
    StateList states;
    std::vector<Level> steps;
  };
  struct Bounds {
    std::uint64_t levels;
    std::uint64_t states;  ///< the level that brings this many is the last
    Faults sought;         ///< a level with one of these is left to the ordinary search
  };

  NarrowLevels(WorkerPool& workers, VisitedStates& visited) : workers_(workers), visited_(visited) {}

  /// Collective. The levels after the last, exactly as the ordinary search would find them; often none.
  [[nodiscard]] Stretch run(const Bounds& bounds);

 private:
  [[nodiscard]] bool expand_level(const StateList& frontier, Faults sought, Stretch& stretch);
  [[nodiscard]] std::size_t steps_guessed_right(const Stretch& stretch);
  /// True if the state is new to the level being made.
  bool note(StateView state, std::uint64_t depth, StateList* news);
  void forget_from(const StateList& states, std::size_t first);

  WorkerPool& workers_;
  VisitedStates& visited_;
  /// States that the search has stored, or is about to, each with a depth that it does not exceed. It is the
  /// same on every rank.
  std::unordered_map<std::string, std::uint64_t> known_;
  std::size_t known_bytes_ = 0;
  std::uint64_t deepest_known_ = 0;
  std::uint64_t reach_ = 16;
  std::uint64_t pause_ = 0;
  std::uint64_t next_try_ = 0;
};

}  // namespace trawl::engine
