// Breadth first is poor at faults that lie deep in a huge space. A scout makes a *sortie*: a depth-first
// search of bounded effort, with a small lossy table of its own, that tries successors in one of several
// orders.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "engine/search/crew.hpp"

namespace trawl::engine {

struct Sortie {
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

struct Sighting {
  Fault fault = Fault::assertion;
  Path path;
};

struct SortieReport {
  std::optional<Sighting> sighting;
  std::uint64_t states = 0;
  std::uint64_t transitions = 0;
  std::uint64_t depth = 0;
  bool exhausted = false;  ///< it ran out of states, and not of effort
};

/// `recalled` is asked now and then; true ends the sortie.
[[nodiscard]] SortieReport run_sortie(Scanner& scanner, const Sortie& sortie,
                                      const std::function<bool()>& recalled);

/// A path to a fault of the same kind that is no longer, and mostly much shorter, for a bounded effort.
[[nodiscard]] Path shorten(Scanner& scanner, const Sighting& sighting);

/// Collective. Shares out `count` sorties, numbered from `first.number`, over all threads of all ranks. Adds
/// up their counts, and gives the shortened sighting of the lowest number, which is the same on every
/// machine. With `any_sighting` it gives up on the lower numbers, and is sooner done.
[[nodiscard]] SortieReport send_scouts(Crew& crew, const Sortie& first, std::uint64_t count,
                                       bool any_sighting);

/// Collective: sorties of growing effort on every thread, until a fault or a limit stops them. Fills in the
/// result's stop, counts and findings. States are counted once by each sortie that visits them.
void swarm(Crew& crew, const SearchOptions& options, std::uint64_t memory, SearchResult& result);

}  // namespace trawl::engine
