#pragma once

#include "lang/promela/symmetry/obstacle.hpp"
#include "lang/promela/symmetry/roster.hpp"

// Finished processes are removed from the highest pid down, which treats members unequally. Where nothing can
// tell a finished process from a removed one, the two count as the same: a representative has as few finished
// processes as it can.
namespace trawl::promela::symmetry {

/// A settled state has at least so many processes, since the last of them never ends.
[[nodiscard]] std::uint32_t fewest_processes(const Program& program, const Roster& roster);

/// Why it may matter when the processes from pid `first` on are removed.
[[nodiscard]] std::optional<Obstacle> why_removal_matters(const System& system, const Roster& roster,
                                                          std::uint32_t first);

}  // namespace trawl::promela::symmetry
