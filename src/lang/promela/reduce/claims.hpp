#pragma once

#include <string>

#include "lang/promela/run/system.hpp"

namespace trawl::promela {

/// Why the system's never claim may tell how many steps lie between two changes of what it reads. It
/// completes "since ...", and is empty if the claim cannot tell.
[[nodiscard]] std::string why_claim_counts_steps(const System& system);

}  // namespace trawl::promela
