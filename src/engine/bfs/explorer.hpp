#pragma once

#include <optional>

#include "engine/bfs/balancer.hpp"
#include "engine/bfs/narrow_levels.hpp"
#include "engine/bfs/progress.hpp"
#include "engine/bfs/slice_expander.hpp"
#include "engine/checkpoint/checkpointer.hpp"
#include "engine/runtime/visited_states.hpp"
#include "engine/runtime/worker_pool.hpp"
#include "engine/trace/tracer.hpp"

namespace trawl::engine {

/// The breadth-first search, as one rank runs it. All ranks take the same decisions from the same numbers.
class Explorer {
 public:
  Explorer(const Model& model, Exchange& exchange, SearchOptions options);

  SearchResult explore();
  void update_statistics(SearchResult& result);

  [[nodiscard]] const SearchOptions& options() const { return options_; }
  [[nodiscard]] MemoryBudget& budget() { return budget_; }
  [[nodiscard]] WorkerPool& workers() { return workers_; }
  [[nodiscard]] VisitedStates& visited() { return visited_; }
  [[nodiscard]] std::optional<Checkpointer>& checkpointer() { return checkpointer_; }
  [[nodiscard]] const SearchTotals& totals() const { return totals_; }

 private:
  /// What the ranks add up when a level ends.
  struct LevelTotals;
  /// Nothing means "go on".
  using Ending = std::optional<Stop>;

  void search_levels();
  Ending resume();
  Ending store_initial_states();
  Ending between_levels();
  Ending pass_milestone();
  Ending advance();
  Ending take_stretch(const NarrowLevels::Stretch& stretch);
  Ending expand_level();
  LevelTotals expand_slices();
  LevelTotals expand_slice(IdRange slice, StateId stored, Tally& tally);
  [[nodiscard]] std::uint64_t largest_slice();
  LevelTotals add_up(const Tally& tally, Stop halt, LevelTotals mine);
  /// True if one of the faults stops the search.
  bool record(PerFault<std::optional<Path>> paths);
  Ending close_level(const LevelTotals& level);

  [[nodiscard]] Levels& levels() { return visited_.levels(); }
  [[nodiscard]] const Levels& levels() const { return visited_.levels(); }
  [[nodiscard]] Progress progress() const;
  void report_progress();
  [[nodiscard]] Faults sought() const { return sought_faults(options_, totals_.findings); }

  const Clock::time_point start_ = Clock::now();
  Exchange& exchange_;
  const ModelTraits traits_;
  const SearchOptions options_;
  const Faults stopping_;
  MemoryBudget budget_;
  WorkerPool workers_;
  VisitedStates visited_;
  NarrowLevels narrow_levels_;
  Balancer balancer_;
  SliceExpander slices_;
  std::optional<Checkpointer> checkpointer_;

  SearchResult result_;
  SearchTotals totals_;
  Clock::time_point next_sync_;
  MemoryCensus census_{exchange_, budget_};
  LevelImbalance imbalance_{exchange_};
  bool sync_due_ = false;
  bool flushing_ = false;  ///< on any rank
  bool save_due_ = false;
  bool crowded_ = false;  ///< on any rank
  std::uint64_t slice_size_;
};

}  // namespace trawl::engine
