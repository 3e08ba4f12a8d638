#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "jobs/testgen/graph.hpp"

namespace trawl::testgen {

/// Packed, since there is one for each edge of the graph.
struct [[gnu::packed]] TrailEdge {
  EdgeId id;
  std::uint32_t word;
};

/// Edges that follow each other, trail after trail.
struct Trails {
  struct End {
    std::size_t place;  ///< after the trail's last edge
    Node node;
  };
  engine::SideArray<TrailEdge> edges;
  std::vector<End> ends;
};

/// Collective. Splits the graph's edges into trails: a node's i-th incoming arc goes on with its i-th
/// outgoing one, and a circuit starts at its least edge. It calls `take` on all ranks together, with a
/// portion of whole trails for each. Frees Graph::in and Graph::out.
void split_into_trails(engine::Workspace& work, Graph& graph, const std::function<void(const Trails&)>& take);

/// The fewest paths that together take every edge. Requires one rank. Throws InputError if there is a cycle.
[[nodiscard]] Trails fewest_paths(Context& context, const Graph& graph);

}  // namespace trawl::testgen
