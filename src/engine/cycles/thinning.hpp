#pragma once

#include <cstdint>

#include "engine/passes/state_space.hpp"

namespace trawl::engine {

/// Collective. `alive` has a byte for each state, which is 0 or 1. Clears it for many states that no cycle
/// through all of `sets` reaches, and for no others, with two further bytes for each state. Throws CutShort.
void thin_out(StateSpace& space, std::uint8_t* alive, std::uint64_t sets);

}  // namespace trawl::engine
