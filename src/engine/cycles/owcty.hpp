#pragma once

#include "engine/cycles/cycles.hpp"
#include "engine/cycles/subgraph.hpp"

namespace trawl::engine {

/// Collective. Leaves alive exactly the states that an accepting cycle reaches, whichever way it takes. With
/// Streett pairs it may leave fewer, but all accepting cycles, and each component without predecessors is
/// accepting.
void keep_what_accepting_cycles_reach(Subgraph& graph, const CycleOptions& how);

}  // namespace trawl::engine
