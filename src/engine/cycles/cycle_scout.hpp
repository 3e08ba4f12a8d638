#pragma once

#include <cstdint>
#include <optional>

#include "trawl/model.hpp"

namespace trawl::engine {

/// One depth-first search, in an order that `seed` gives, for an accepting cycle or an edge with
/// edge_flag::violation. It gives up after looking at so many `edges`, or when its few megabytes are full.
/// The result depends on the arguments alone.
[[nodiscard]] std::optional<Path> scout_for_cycle(Stepper& stepper, std::uint64_t acceptance,
                                                  std::uint64_t seed, std::uint64_t edges);

}  // namespace trawl::engine
