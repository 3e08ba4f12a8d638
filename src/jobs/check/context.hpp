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
  /// If the model is an abstraction, what it is one of.
  const Specification* concrete = nullptr;

  [[nodiscard]] const Specification& specification() const { return *model.specification; }
  [[nodiscard]] bool is_fair() const { return options.fair || specification().terms().fair; }
  /// What counterexamples are runs of.
  [[nodiscard]] const Specification& real() const {
    return concrete != nullptr ? *concrete : specification();
  }
  /// The verdict "unknown", for a counterexample that Model::confirm() rejects.
  [[nodiscard]] PropertyResult spurious(std::string kind, std::string name) const;
  /// The reductions, back end and memory that the options allow.
  [[nodiscard]] Request request() const;
  /// For Request::symmetry.
  [[nodiscard]] bool allows_symmetry() const;
  /// Applies `--shortest` and `--ignore` to a search.
  void configure(engine::SearchOptions& search) const;
};

/// What one search has found.
struct Outcome {
  std::vector<PropertyResult> properties;
  std::vector<SearchReport> searches;
  std::optional<std::vector<CoveredStatement>> unreached;
  std::vector<std::uint8_t> coverage;  ///< of a search for a goal
};

/// Whether a path that is shortest under these reductions is shortest without them.
[[nodiscard]] constexpr bool keeps_lengths(Reductions reductions) {
  return !reductions.merging && !reductions.partial_order;
}

}  // namespace trawl
