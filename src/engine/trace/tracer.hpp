#pragma once

#include "engine/runtime/visited_states.hpp"

namespace trawl::engine {

/// Finds traces without parent pointers, by expanding earlier levels again. Wherever there is a choice it
/// takes the edge with the least source bytes and then the least index, so a trace is the same on every
/// machine. All of its functions are collective.
class Tracer {
 public:
  Tracer(WorkerPool& workers, VisitedStates& visited) : workers_(workers), visited_(visited) {}

  /// A path to each of the `sought` faults that the initial edges have.
  [[nodiscard]] PerFault<std::optional<Path>> initial_faults(Faults sought);
  /// A path to each of the `sought` faults that the full expansion of a level has.
  [[nodiscard]] PerFault<std::optional<Path>> faults_at(std::uint64_t depth, Faults sought);
  /// `target` lies in the level at `depth`.
  [[nodiscard]] Path path_to(State target, std::uint64_t depth);

 private:
  class LeastEdge;
  [[nodiscard]] LeastEdge agree(const std::vector<LeastEdge>& by_worker);
  [[nodiscard]] LeastEdge edge_into(StateView target, std::uint64_t source_depth);

  WorkerPool& workers_;
  VisitedStates& visited_;
};

/// Collective: all ranks' states of the levels [first, last), by level, in the same order on every rank.
[[nodiscard]] std::vector<StateList> gather_levels(WorkerPool& workers, const Levels& levels,
                                                   std::uint64_t first, std::uint64_t last);

}  // namespace trawl::engine
