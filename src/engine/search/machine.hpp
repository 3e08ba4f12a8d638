#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "engine/search/search.hpp"

namespace trawl::engine {

/// The least that any control group of this process has left, where cached files count as free. `root`
/// stands for the root of the file system.
[[nodiscard]] std::optional<std::uint64_t> cgroup_memory_left(const std::string& root = "");

/// What this process occupies now.
[[nodiscard]] std::uint64_t resident_bytes();

/// Main memory and swap space together.
[[nodiscard]] std::uint64_t machine_memory();

/// What a rank's store and side arrays may take, so that with all else it stays within `limit`.
[[nodiscard]] std::uint64_t memory_for_states(std::uint64_t limit, unsigned threads, int ranks);

}  // namespace trawl::engine
