#pragma once

#include <cstdint>
#include <vector>

#include "jobs/testgen/graph.hpp"

namespace trawl::testgen {

/// An edge's number, the same everywhere: its source, and then its choice in the last bits.
using EdgeId = std::uint64_t;
inline constexpr int choice_bits = 26;
[[nodiscard]] constexpr EdgeId edge_id(Node source, std::uint32_t choice) {
  return source << choice_bits | choice;
}
[[nodiscard]] constexpr Node source_of(EdgeId edge) { return edge >> choice_bits; }
[[nodiscard]] constexpr std::uint32_t choice_of(EdgeId edge) { return edge & ((1U << choice_bits) - 1); }

/// Edges that follow each other, trail after trail.
struct Trails {
  std::vector<Link> links;
  std::vector<std::size_t> ends;  ///< where each trail stops
};

/// Collective. Splits the edges into trails: a node's i-th incoming arc goes on with its i-th outgoing one,
/// and a circuit starts at its least edge. Each rank gets some of the trails, whole.
[[nodiscard]] Trails split_into_trails(Job& job, const Graph& graph, const Adjacency& in,
                                       const Adjacency& out);

/// The fewest paths that together take every edge. Requires one rank. Throws InputError if there is a cycle.
[[nodiscard]] Trails fewest_paths(Job& job, const Graph& graph);

}  // namespace trawl::testgen
