#pragma once

#include <cstdint>
#include <string>

#include "jobs/check/temporal_goal.hpp"

namespace trawl {

/// Collective. For a formula that a search of `states` states has proved under `request`: warns of each
/// temporal assumption, such as the left side of `[] <> delivered -> ...`, that no run meets.
void warn_of_unmet_assumptions(const std::string& name, const TemporalGoal& goal, const CheckContext& context,
                               const Request& request, std::uint64_t states);

}  // namespace trawl
