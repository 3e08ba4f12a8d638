#pragma once

#include <vector>

#include "jobs/check/language_checks.hpp"

// Invariants and `--reach` are questions about single states, so one search can answer any number of them.

namespace trawl {

inline constexpr const char* shared_search_name = "questions";

[[nodiscard]] bool is_question(const TemporalCheck& check);

/// Whether these questions can be left to plan_shared_search().
[[nodiscard]] bool can_share_search(const std::vector<TemporalCheck>& questions, const CheckContext& context);
[[nodiscard]] PlannedSearch plan_shared_search(std::vector<TemporalCheck> questions,
                                               const CheckContext& context);

/// `--reach C` is searched for and judged as the invariant `!C`. This turns that verdict round, and leaves
/// other kinds of property alone.
void answer_reach(PropertyResult& property);

}  // namespace trawl
