#pragma once

#include "jobs/check/language_checks.hpp"

namespace trawl::msc {

/// What `--assert` and its options bring to the model. It runs on the rank that reads.
[[nodiscard]] std::vector<OutsideText> chart_texts(const Selection& selection);

/// A search for each assertion that the model was read with.
[[nodiscard]] std::vector<PlannedSearch> plan_assertions(const CheckContext& context);

/// A stored counterexample of an assertion, with its model and message. Nothing for another kind of property.
/// Throws TraceMismatch.
[[nodiscard]] std::optional<PropertyResult> recall_assertion(const CheckContext& context,
                                                             PropertyResult stored);

}  // namespace trawl::msc
