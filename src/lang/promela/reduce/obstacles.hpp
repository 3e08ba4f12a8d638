#pragma once

#include <string>

#include "lang/promela/run/system.hpp"

// What rules a reduction out.
namespace trawl::promela {

/// What makes the order of independent steps matter. It completes "since ...", and is empty if nothing does.
/// It must be asked before constants are propagated.
[[nodiscard]] std::string order_sensitive_feature(const System& system);

/// Whether a transition may have to be cut, because it can give events without end.
[[nodiscard]] bool has_repeatable_event(const System& system);

/// Turns off in the system's request the reductions that would be unsound, and adds a note for each.
void limit_reductions(System& system, const std::string& order_sensitive);

}  // namespace trawl::promela
