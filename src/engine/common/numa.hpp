#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

// Placement on a machine with several NUMA nodes. Every thread reads the shared tables at random, so those
// are interleaved: otherwise one node's memory would serve all cores. Each thread stays on one node, and so
// near its own buffers. With one node, nothing here does anything. Any thread may call these functions.

namespace trawl::engine {

/// While one lives whose threads take most of the process's cores, memory and threads are placed. Fewer
/// threads are better off where the kernel puts them, near their memory and away from other programs.
class NumaPlacement {
 public:
  explicit NumaPlacement(unsigned threads);
  ~NumaPlacement();
  NumaPlacement(const NumaPlacement&) = delete;
  NumaPlacement& operator=(const NumaPlacement&) = delete;

  /// Keeps the calling thread on the node of this one among the threads. Nodes get threads by their cores.
  void bind_thread(unsigned index) const;
  /// For pages that nobody has touched yet. A policy that the user has set, as with numactl, stands.
  static void interleave(void* start, std::size_t bytes);

 private:
  unsigned threads_;
  bool is_active_;
};

/// The memory of the nodes that this process may use, if its cpuset or its policy leaves some out.
[[nodiscard]] std::optional<std::uint64_t> memory_of_allowed_nodes();

}  // namespace trawl::engine
