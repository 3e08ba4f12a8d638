#pragma once

#include <cstddef>
#include <cstdint>

#include "trawl/successors.hpp"

namespace trawl::engine {

/// A state to look up.
struct Candidate {
  /// This many bytes past the state's end must be readable.
  static constexpr std::size_t slack = 16;
  static constexpr std::uint32_t no_parent = ~std::uint32_t{0};

  const std::byte* bytes = nullptr;
  std::uint32_t size = 0;
  /// A similar state: its index in what the same Handle's read() gave last. It only saves time.
  std::uint32_t parent = no_parent;
  /// From a StateHasher with StoreOptions::hash_bits, or 0 to leave it to the store.
  std::uint64_t hash = 0;

  [[nodiscard]] StateView view() const noexcept { return {bytes, size}; }
};

}  // namespace trawl::engine
