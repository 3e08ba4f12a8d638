#pragma once

#include "engine/keys/class_choice.hpp"
#include "engine/runtime/visited_states.hpp"

namespace trawl::engine {

/// Looks at the partition of packed states now and then, and moves them if another would make the rest of the
/// search enough faster to pay for the move.
class Balancer {
 public:
  Balancer(WorkerPool& workers, VisitedStates& visited, const SearchOptions& options);

  /// Collective, between levels. Mostly it does nothing, and needs no message.
  [[nodiscard]] Stop review();

 private:
  [[nodiscard]] EdgeSample sample_frontier();
  [[nodiscard]] std::vector<int> deal_by_load(const KeyBuffer& mask);

  WorkerPool& workers_;
  Exchange& exchange_;
  VisitedStates& visited_;
  const bool is_frugal_;
  // Counts of all states.
  const std::uint64_t first_look_;
  std::uint64_t next_look_;
  std::uint64_t last_choice_ = 0;
};

}  // namespace trawl::engine
