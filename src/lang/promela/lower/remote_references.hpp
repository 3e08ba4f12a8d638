#pragma once

#include "lang/promela/lower/context.hpp"

namespace trawl::promela {

/// Warns of each `P@label` or `P:variable` that may overlook a P, and of each `P[n]` where n is never a P.
/// The automata must be built.
void warn_of_remote_references(LowerContext& context);

}  // namespace trawl::promela
