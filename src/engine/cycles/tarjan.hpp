#pragma once

#include "engine/cycles/subgraph.hpp"

namespace trawl::engine {

/// Collective. Leaves alive exactly the states that an accepting cycle reaches, in linear time on one thread
/// of rank 0. False, with nothing changed, if that rank lacks the memory. Several ranks need their edges
/// kept; a single one can expand its states again.
[[nodiscard]] bool finish_with_tarjan(Subgraph& graph);

}  // namespace trawl::engine
