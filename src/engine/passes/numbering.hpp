#pragma once

#include <vector>

#include "engine/passes/workspace.hpp"

namespace trawl::engine {

/// A state's place in the order of depth and then bytes. It is the same on any number of ranks and threads.
using NodeNumber = std::uint64_t;

struct Numbering {
  /// The same on all ranks. The last entry is the number of states.
  std::vector<NodeNumber> level_starts;
  /// By StateId.
  SideArray<NodeNumber> numbers;
};

/// Collective, after a complete exploration. Throws CutShort.
[[nodiscard]] Numbering number_states(Workspace& work, StateSpace& space);

}  // namespace trawl::engine
