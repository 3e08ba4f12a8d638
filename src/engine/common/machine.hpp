#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "engine/net/exchange.hpp"

namespace trawl::engine {

/// The cores that this process may run on.
[[nodiscard]] unsigned affinity_cores();
/// As many of them as its quota of processor time keeps busy.
[[nodiscard]] unsigned usable_cores();
/// What SearchOptions::threads and SearchOptions::memory mean by 0.
[[nodiscard]] unsigned default_threads(const Exchange& exchange);
[[nodiscard]] std::uint64_t default_memory(const Exchange& exchange);

/// The least that any control group of this process has left, where cached files count as free. `root`
/// stands for the root of the file system.
[[nodiscard]] std::optional<std::uint64_t> cgroup_memory_left(const std::string& root = "");

/// The least quota of processor time of those groups, in cores and rounded up.
[[nodiscard]] std::optional<unsigned> cgroup_cores(const std::string& root = "");

/// What this process occupies now.
[[nodiscard]] std::uint64_t resident_bytes();

/// The addresses that this process may reserve, as under `ulimit -v`.
[[nodiscard]] std::uint64_t address_limit();

/// Main memory and swap space together.
[[nodiscard]] std::uint64_t machine_memory();

/// What a rank's store and side arrays may take, so that with all else it stays within `limit`.
/// `batch_bytes` is what the batches to and from other ranks need.
[[nodiscard]] std::uint64_t memory_for_states(std::uint64_t limit, unsigned threads,
                                              std::uint64_t batch_bytes);

}  // namespace trawl::engine
