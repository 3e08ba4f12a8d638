// The bits of a StepMemory's entries and work items. From the highest: a first index in 32 bits, a length
// less one in 8, flags in 8, and a SourceIndex. An item without flags *asks* the node with that index.

#pragma once

#include <cstdint>

#include "engine/stepping/key_edges.hpp"

namespace trawl::engine::step_entry {

inline constexpr unsigned edges_bit = 16;
inline constexpr unsigned asks_bit = 17;
/// Nothing is left to do after the lookup, which writes the first edge itself.
inline constexpr unsigned done_bit = 18;

inline constexpr std::uint64_t without_edges = std::uint64_t{1} << done_bit;
inline constexpr std::uint64_t deadlock = std::uint64_t{1} << 19;
inline constexpr std::uint64_t exceptional = std::uint64_t{1} << 20;

/// An empty slot holds its own node in this form, so a lookup that lands there gives back its question.
[[nodiscard]] constexpr std::uint64_t ask(std::uint32_t node, SourceIndex source = 0) {
  return std::uint64_t{node} << 32 | source;
}
[[nodiscard]] constexpr bool is_ask(std::uint64_t item) { return (item >> 16 & 0xFF) == 0; }

/// A run of 1 to 256 edges, or nodes to ask, that starts at `first`.
[[nodiscard]] constexpr std::uint64_t run(unsigned kind_bit, std::uint64_t first, std::uint64_t length) {
  const bool is_done = kind_bit == edges_bit && length == 1;
  return first << 32 | (length - 1) << 24 | std::uint64_t{is_done} << done_bit | std::uint64_t{1} << kind_bit;
}
[[nodiscard]] constexpr std::uint64_t first_of(std::uint64_t item) { return item >> 32; }
[[nodiscard]] constexpr bool has_more(std::uint64_t item) { return (item >> 24 & 0xFF) != 0; }
[[nodiscard]] constexpr std::uint64_t without_first(std::uint64_t item) {
  return item + (std::uint64_t{1} << 32) - (std::uint64_t{1} << 24);
}
[[nodiscard]] constexpr SourceIndex source_of(std::uint64_t item) { return static_cast<SourceIndex>(item); }

}  // namespace trawl::engine::step_entry
