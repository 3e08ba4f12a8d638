#pragma once

#include <optional>

#include "engine/runtime/proviso.hpp"
#include "engine/runtime/visited_states.hpp"

namespace trawl::engine {

/// Runs the rounds that it takes to store all successors of some states of the last level. One is enough,
/// unless a successor has a value that keys cannot express yet, or the proviso must wait for a fold.
class SliceExpander {
 public:
  struct Outcome {
    Tally tally;
    /// Why this rank halted. Another rank may have halted too.
    Stop halt = Stop::none;
    /// On all ranks, with Stop::memory_limit: a successor does not fit into a key.
    bool too_wide = false;
    // If the proviso had to fold the table: what its notes took, and PackedStore::fullness() before that.
    std::uint64_t proviso_bytes = 0;
    double fullness = 0;
  };

  SliceExpander(WorkerPool& workers, VisitedStates& visited, bool expands_partially, Faults stopping);

  /// Collective. The states below `stored` belong to finished levels.
  [[nodiscard]] Outcome expand(IdRange slice, StateId stored);

 private:
  /// Collective. Makes the states that a round has left ready for the next. False if a rank has halted.
  [[nodiscard]] bool prepare_another_round(IdRange slice, UnknownValues unknown, Outcome& outcome);

  WorkerPool& workers_;
  VisitedStates& visited_;
  const Faults stopping_;
  std::optional<Proviso> proviso_;
};

}  // namespace trawl::engine
