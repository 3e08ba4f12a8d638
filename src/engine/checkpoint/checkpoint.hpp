#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace trawl::engine {

/// Where one search saves its work: periodically, and when a limit or an interrupt stops it. If the folder
/// holds a checkpoint, the search resumes from it, on any number of ranks and threads and with any exact
/// store. It throws InputError on all ranks, and changes nothing, if that is damaged or belongs to another
/// search.
struct CheckpointOptions {
  /// All ranks see it, and no other run uses it at the same time. It is made when it is first needed.
  std::string folder;
  /// Stands for the model, its property and its reductions.
  std::string key;
  /// From the end of one save to the first level end at which the next is due.
  std::chrono::milliseconds period = std::chrono::minutes(15);
  /// Called on all ranks when a save fails, as on a full disk. The last checkpoint stands, and the search
  /// goes on.
  std::function<void(const std::string& message)> on_failure;
};

struct CheckpointSummary {
  std::uint64_t states = 0;
  std::uint64_t transitions = 0;
  std::uint64_t depth = 0;
  /// The states of the last few levels, the deepest last.
  std::vector<std::uint64_t> last_widths;
  /// All states are found; a search for cycles may be under way.
  bool explored = false;
  /// Over all runs that led to it.
  double seconds = 0;
  /// Of the run that saved last. The bytes are summed over its ranks.
  std::uint32_t ranks = 0;
  std::uint64_t store_bytes = 0;
  std::uint64_t memory_limit = 0;
};

/// Reads one small file, and may do so while the search runs. Nothing if the folder holds no checkpoint;
/// throws InputError if it is damaged.
[[nodiscard]] std::optional<CheckpointSummary> read_checkpoint_summary(const std::string& folder);

}  // namespace trawl::engine
