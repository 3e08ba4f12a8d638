#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace trawl::engine {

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
