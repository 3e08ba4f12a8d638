#pragma once

#include <string>
#include <vector>

#include "lang/promela/reduce/starts.hpp"
#include "lang/promela/run/system.hpp"

namespace trawl::promela {

/// By proctype: what can tell when a finished process of that type is removed. It completes "since ...", and
/// is empty if nothing can. It takes for granted that nothing rules out statement merging, as `_last` does.
[[nodiscard]] std::vector<std::string> what_notices_removal(const System& system);

/// Sets Point::vanishes at the closing brace of each proctype whose removal nothing can notice.
void remove_promptly(System& system);

}  // namespace trawl::promela
