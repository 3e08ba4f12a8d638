#pragma once

#include <cstdint>
#include <optional>

#include "engine/cycles/acceptance.hpp"
#include "trawl/model.hpp"

namespace trawl::engine {

/// One depth-first search, in an order that `seed` gives, for an accepting cycle or an edge with
/// edge_flag::violation. It gives up after looking at so many `edges`, or when its few megabytes are full.
/// The result depends on the arguments alone.
[[nodiscard]] std::optional<Path> scout_for_cycle(Stepper& stepper, Acceptance acceptance, std::uint64_t seed,
                                                  std::uint64_t edges);

}  // namespace trawl::engine
