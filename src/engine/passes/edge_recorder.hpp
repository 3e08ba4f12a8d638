#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "engine/passes/edge_table.hpp"
#include "engine/passes/state_space.hpp"

namespace trawl::engine {

struct RecordedEdges {
  Stop stop = Stop::none;
  /// Null, on all ranks, if one of them lacks the memory or has too many states.
  std::unique_ptr<EdgeTable> table;
  /// The sets that some edge of this rank lacks.
  std::uint64_t lacking = 0;
};

/// Collective. Expands the sources, which are in rising order, and keeps their edges. A node is a StateId,
/// and an edge's label holds the sets of `acceptance` that the edge is not in.
[[nodiscard]] RecordedEdges record_edges(StateSpace& space, std::span<const StateId> sources,
                                         std::uint64_t acceptance);

}  // namespace trawl::engine
