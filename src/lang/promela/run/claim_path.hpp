#pragma once

#include <optional>

#include "lang/promela/run/system.hpp"
#include "trawl/model.hpp"

namespace trawl::promela {

/// Finds moves of the system's never claim that go with a run of its processes. The choices of `run` count
/// the processes' edges alone, and those of the result count the edges of `system`, which has no reduction
/// that drops an edge. The claim only tests conditions.
///
/// With `failure`, the result ends in the first edge on which the claim fails with that flag. Otherwise it
/// goes to the end of a finite run, and round a cycle of an endless one, which is accepting if any is.
[[nodiscard]] std::optional<Path> add_claim_moves(const System& system, const Path& run,
                                                  std::uint16_t failure);

}  // namespace trawl::promela
