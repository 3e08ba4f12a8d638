// The bits of a StepMemory's entries and work items.

#pragma once

#include <cstdint>

#include "engine/stepping/key_edges.hpp"

namespace trawl::engine::step_entry {

/// An empty slot.
inline constexpr std::uint64_t none = 0;

inline constexpr unsigned edges_bit = 16;
inline constexpr unsigned asks_bit = 17;
inline constexpr unsigned plain_bit = 18;

/// A reply without edges. All entries that need no more than the loops without branches have this bit.
inline constexpr std::uint64_t plain = std::uint64_t{1} << plain_bit;
inline constexpr std::uint64_t deadlock = std::uint64_t{1} << 19;
inline constexpr std::uint64_t exceptional = std::uint64_t{1} << 20;

/// A run of 1 to 256 edges, or nodes to ask, that starts at `first`.
[[nodiscard]] constexpr std::uint64_t run(unsigned kind_bit, std::uint64_t first, std::uint64_t length) {
  return first << 32 | (length - 1) << 24 | plain | std::uint64_t{1} << kind_bit;
}
[[nodiscard]] constexpr std::uint64_t first_of(std::uint64_t item) { return item >> 32; }
[[nodiscard]] constexpr bool has_more(std::uint64_t item) { return (item >> 24 & 0xFF) != 0; }
[[nodiscard]] constexpr std::uint64_t without_first(std::uint64_t item) {
  return item + (std::uint64_t{1} << 32) - (std::uint64_t{1} << 24);
}
[[nodiscard]] constexpr SourceIndex source_of(std::uint64_t item) { return static_cast<SourceIndex>(item); }

}  // namespace trawl::engine::step_entry
