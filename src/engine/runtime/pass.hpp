#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "engine/common/state_id.hpp"
#include "trawl/successors.hpp"

namespace trawl::engine {

/// An edge with a target, on the rank that owns its source. The views last for the call.
struct Departure {
  StateId source;
  StateView source_state;
  std::uint32_t choice;  ///< the edge's index among all of its source's
  const Edge& edge;
  const Successors& buffer;  ///< for target(edge) and events(edge)
};

/// Expands chosen states again, and takes each edge to the rank that owns its target. The functions run on
/// many threads at once, in no fixed order; `worker` is below StateSpace::threads(), and is one thread's.
struct Pass {
  /// Optional: false skips the source.
  std::function<bool(StateId source)> wanted;
  std::size_t payload_size = 0;
  /// Optional: writes the edge's `payload_size` bytes, which are aligned to 8. False drops the edge.
  std::function<bool(unsigned worker, const Departure& departure, std::byte* payload)> depart;
  /// Optional: without it no edge travels. Edges to states that are not stored are dropped.
  std::function<void(unsigned worker, StateId target, const std::byte* payload)> arrive;
};

/// An edge between stored states, on the rank that owns its target.
struct NumberedEdge {
  int source_rank;
  StateId source;
  StateId target;
  std::uint64_t marks;
};

/// Gets edges in no particular order, on many threads at once. It is much quicker than a Pass.
using EdgeVisitor = std::function<void(unsigned worker, std::span<const NumberedEdge> edges)>;

}  // namespace trawl::engine
