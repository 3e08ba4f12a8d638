#pragma once

#include <compare>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "model/abstraction/classes.hpp"

namespace trawl::abstraction {

/// An edge as the abstraction sees it.
struct LabelledEdge {
  std::uint16_t flags = 0;
  std::uint64_t marks = 0;
  State target;  ///< a label; empty if the edge has no target

  friend bool operator==(const LabelledEdge&, const LabelledEdge&) = default;
  friend bool operator<(const LabelledEdge& a, const LabelledEdge& b) {
    const auto ordered = [](const LabelledEdge& edge) {
      return std::tuple(
          edge.flags, edge.marks,
          std::string_view(reinterpret_cast<const char*>(edge.target.data()), edge.target.size()));
    };
    return ordered(a) < ordered(b);
  }

  /// Takes the place of a concrete edge, reusing its own memory.
  void assign(const Edge& edge, const Successors& buffer, const Partition& partition, Stepper& stepper);
};

struct LabelledRun {
  std::uint32_t initial = 0;
  std::vector<LabelledEdge> edges;
  /// As Path::loop.
  std::optional<std::uint32_t> loop;
  /// How the last state must be stuck, if it must.
  std::optional<Expansion> stop;
};

/// The search for a concrete run gives up after so many states.
inline constexpr std::size_t most_replayed_states = 1'000'000;

/// A path of the concrete model that takes these edges; nothing if none is found.
[[nodiscard]] std::optional<Path> concretise(const LabelledRun& run, const Partition& partition,
                                             Stepper& concrete);

}  // namespace trawl::abstraction
