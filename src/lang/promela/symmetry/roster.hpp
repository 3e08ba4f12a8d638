#pragma once

#include <optional>

#include "lang/promela/run/machine.hpp"

namespace trawl::promela::symmetry {

/// The processes that there are once the last one has started. A state is *settled* if it has these, or the
/// first few of them, each at a settled point. Its successors are settled too. Only settled states are
/// permuted, so the code that sets a model up may tell processes apart as it likes.
struct Roster {
  struct Process {
    Id proctype = none;
    std::uint32_t offset = 0;  ///< of its frame
    std::uint32_t channels_before = 0;
  };
  struct Buffer {
    Id owner = none;  ///< a pid; none for a global channel
    Id type = none;
    std::uint32_t offset = 0;
  };

  std::vector<Process> processes;  ///< by pid
  std::vector<Buffer> channels;    ///< the first has number 1
  std::vector<bool> settled_points;
  std::vector<bool> settled_steps;  ///< those that the settled points offer
  /// One settled state. It suggests which processes are alike, and no proof rests on it.
  State sample;

  [[nodiscard]] std::vector<std::int32_t> pids_of(Id proctype) const;
};

/// Runs the model until it is settled. Nothing if no two processes of a proctype are found. Throws Obstacle.
[[nodiscard]] std::optional<Roster> find_roster(const System& system);

}  // namespace trawl::promela::symmetry
