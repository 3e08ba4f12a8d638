#pragma once

#include "lang/promela/reduce/footprint.hpp"
#include "lang/promela/reduce/stable.hpp"

namespace trawl::promela {

/// Completes Footprints::futures, which has for each point only what its own options do.
void find_futures(const System& system, const StableValues& stable, Footprints& footprints);

}  // namespace trawl::promela
