#pragma once

#include <optional>

#include "engine/cycles/cycles.hpp"
#include "engine/cycles/subgraph.hpp"

namespace trawl::engine {

/// Collective. A short way into an accepting cycle, unless no state has outlived the search for those. It
/// depends on which states are alive, and not on their numbers or ranks. It uses the subgraph up.
[[nodiscard]] std::optional<Path> find_lasso(Subgraph& graph, const CycleOptions& how);

}  // namespace trawl::engine
