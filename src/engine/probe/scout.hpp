// Breadth first is poor at faults that lie deep in a huge space. A scout makes a *probe*: a depth-first
// search of bounded effort, with a small lossy table of its own, that tries successors in one of several
// orders.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "engine/runtime/worker_pool.hpp"

namespace trawl::engine {

struct DfsProbe {
  std::uint64_t seed = 0;
  /// With the seed, it fixes the order of successors. Consecutive numbers give orders of different styles.
  std::uint64_t number = 0;
  /// The edges that it may look at.
  std::uint64_t effort = 0;
  std::size_t table_bytes = 0;
  Faults sought = 0;
  /// Seven of eight start again at a depth of 1,024 to 65,536, which keeps most counterexamples short.
  bool restarts = false;
};

struct ProbeHit {
  Fault fault = Fault::assertion;
  Path path;
};

struct ProbeReport {
  std::optional<ProbeHit> hit;
  std::uint64_t states = 0;
  std::uint64_t transitions = 0;
  std::uint64_t depth = 0;
  bool exhausted = false;  ///< it ran out of states, and not of effort
};

/// `recalled` is asked now and then; true ends the probe.
[[nodiscard]] ProbeReport run_probe(Scanner& scanner, const DfsProbe& probe,
                                    const std::function<bool()>& recalled);

/// A path to a fault of the same kind that is no longer, and mostly much shorter, for a bounded effort.
[[nodiscard]] Path shorten(Scanner& scanner, const ProbeHit& hit);

/// Collective. Shares out `count` probes, numbered from `first.number`, over all threads of all ranks. Adds
/// up their counts, and gives the shortened hit of the lowest number, which is the same on every
/// machine. With `any_hit` it gives up on the lower numbers, and is sooner done.
[[nodiscard]] ProbeReport send_scouts(WorkerPool& workers, const DfsProbe& first, std::uint64_t count,
                                      bool any_hit);

/// Collective: probes of growing effort on every thread, until a fault or a limit stops them. Fills in the
/// result's stop, counts and findings. States are counted once by each probe that visits them.
void swarm(WorkerPool& workers, const SearchOptions& options, std::uint64_t memory, SearchResult& result);

}  // namespace trawl::engine
