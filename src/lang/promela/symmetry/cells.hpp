#pragma once

#include "lang/promela/symmetry/action.hpp"
#include "lang/promela/symmetry/members.hpp"

namespace trawl::promela::symmetry {

/// Goes through the bytes of a state, and finds those that the sets move or rename. Throws Obstacle.
[[nodiscard]] Action action_of(const System& system, const Roster& roster, const Typing& typing,
                               const DeadValues& dead, const std::vector<MemberSet>& sets);

}  // namespace trawl::promela::symmetry
