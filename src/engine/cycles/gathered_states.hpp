#pragma once

#include <functional>

#include "engine/cycles/subgraph.hpp"

namespace trawl::engine {

/// Collective. Copies the living states of all ranks to rank 0, with their depths, and there calls `work` on
/// the copy, which needs no other rank. False, on all ranks, if the memory was not enough. It throws any
/// other CutShort on all ranks.
[[nodiscard]] bool work_on_first_rank(Subgraph& graph, const std::function<void(Subgraph&)>& work);

}  // namespace trawl::engine
