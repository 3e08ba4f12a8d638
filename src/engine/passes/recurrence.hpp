#pragma once

#include <cstdint>

#include "engine/runtime/visited_states.hpp"

namespace trawl::engine {

/// This rank alone. Writes a byte for each state of the finished levels: 1 if Stepper::may_recur() holds.
void mark_recurring(WorkerPool& workers, VisitedStates& visited, std::uint8_t* marks);

}  // namespace trawl::engine
