#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jobs/testgen/graph.hpp"
#include "model/lts/system.hpp"

namespace trawl::testgen {

/// How a test that stops at a node is closed.
struct Closings {
  std::vector<std::string> steps;            ///< each a suite::closing_step(); the same on all ranks
  engine::SideArray<std::uint32_t> by_slot;  ///< places in `steps`
};

/// Collective, before Graph::in is made. If each trace leads to one state, what the model allows after a
/// trace can be read off the graph, and no set of states needs following. This then gives the graph's symbols
/// their alternatives, if they are wanted. Otherwise it changes nothing, and returns nothing.
[[nodiscard]] std::optional<Closings> read_alternatives(Context& context, const iolts::System& system,
                                                        Graph& graph, bool into_symbols);

}  // namespace trawl::testgen
