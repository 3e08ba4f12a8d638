#pragma once

#include <string>
#include <vector>

#include "jobs/check/context.hpp"

namespace trawl {

/// A property that has a search of its own.
struct TemporalCheck {
  std::string kind;
  std::string name;
  std::string setting;  ///< for PlannedSearch::setting
};

/// For ReadOptions::outside. It runs on the rank that reads.
[[nodiscard]] std::vector<OutsideText> outside_texts(const Selection& selection);

/// The checks that the selection stands for. Throws InputError for a name that is neither the model's nor one
/// of `own_names`, the language's own checks.
[[nodiscard]] std::vector<TemporalCheck> plan_temporal(const CheckContext& context,
                                                       const std::vector<std::string>& own_names = {});

/// Collective. The property's result, and those of the assertions and errors that its search meets.
[[nodiscard]] Outcome decide(const TemporalCheck& check, const CheckContext& context);

/// Replays a stored counterexample, whose Trace::model is set, and returns it with the words for it. Throws
/// TraceMismatch unless the run violates the property.
[[nodiscard]] PropertyResult judge_run(const CheckContext& context, PropertyResult stored);

}  // namespace trawl
