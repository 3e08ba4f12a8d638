#pragma once

#include <optional>
#include <vector>

#include "jobs/check/options.hpp"
#include "jobs/common/search_run.hpp"

namespace trawl {

/// What the searches of one `check` share.
struct CheckContext {
  Session& session;
  const LoadedModel& model;
  const CheckOptions& options;

  [[nodiscard]] const Specification& specification() const { return *model.specification; }
  /// The reductions, back end and memory that the options allow.
  [[nodiscard]] Request request() const;
  /// Applies `--shortest` and `--ignore` to a search.
  void configure(engine::SearchOptions& search) const;
};

/// What one search has found.
struct Outcome {
  std::vector<PropertyResult> properties;
  std::vector<SearchReport> searches;
  std::optional<std::vector<CoveredStatement>> unreached;
};

/// Whether a path that is shortest under these reductions is shortest without them.
[[nodiscard]] constexpr bool keeps_lengths(Reductions reductions) {
  return !reductions.merging && !reductions.partial_order;
}

}  // namespace trawl
