#pragma once

#include <optional>

#include "engine/checkpoint/keeper.hpp"
#include "engine/search/archive.hpp"
#include "engine/search/crew.hpp"
#include "engine/search/lookahead.hpp"
#include "engine/search/tracer.hpp"

namespace trawl::engine {

/// The breadth-first search, as one rank runs it. All ranks take the same decisions from the same numbers.
class Explorer {
 public:
  Explorer(const Model& model, Exchange& exchange, SearchOptions options);

  SearchResult explore();
  void update_statistics(SearchResult& result);

  [[nodiscard]] MemoryBudget& budget() { return budget_; }
  [[nodiscard]] Crew& crew() { return crew_; }
  [[nodiscard]] Archive& archive() { return archive_; }
  [[nodiscard]] std::optional<Keeper>& keeper() { return keeper_; }
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }

 private:
  /// What the ranks add up when a level ends.
  struct Census;
  /// Nothing means "go on".
  using Ending = std::optional<Stop>;

  void search_levels();
  Ending resume();
  Ending store_initial_states();
  Ending between_levels();
  Ending pass_milestone();
  Ending advance();
  Ending take_stretch(const Lookahead::Stretch& stretch);
  Ending expand_level();
  Crew::Outcome sweep_level();
  Census take_census(const Crew::Outcome& outcome);
  /// True if one of the faults stops the search.
  bool record(PerFault<std::optional<Path>> paths);
  Ending close_level(const Census& census);

  [[nodiscard]] Progress progress() const;
  void report_progress();
  [[nodiscard]] Faults sought() const { return sought_faults(options_, ledger_.findings); }

  const Clock::time_point start_ = Clock::now();
  Exchange& exchange_;
  const ModelTraits traits_;
  const SearchOptions options_;
  const Faults stopping_;
  MemoryBudget budget_;
  Crew crew_;
  Archive archive_;
  Levels& levels_;
  Lookahead lookahead_;
  std::optional<Region> proviso_;
  std::optional<Keeper> keeper_;

  SearchResult result_;
  Ledger ledger_;
  Clock::time_point next_sync_;
  bool sync_due_ = false;
  bool flushing_ = false;  ///< on any rank
  bool save_due_ = false;
};

}  // namespace trawl::engine
