// Vectors of 16 bytes, which every 64-bit processor has.

#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace trawl::engine {

using Lanes = std::int32_t __attribute__((vector_size(16), may_alias));

/// A bit for each lane of a comparison's result.
inline unsigned true_lanes(Lanes lanes) noexcept {
#ifdef __SSE__
  return __builtin_ia32_movmskps(reinterpret_cast<float __attribute__((vector_size(16)))>(lanes));
#else
  return (lanes[0] & 1) | (lanes[1] & 2) | (lanes[2] & 4) | (lanes[3] & 8);
#endif
}

/// A bit for each of 16 bytes.
inline std::uint64_t differing_bytes(const std::byte* a, const std::byte* b) noexcept {
  using ByteLanes = char __attribute__((vector_size(16)));
  ByteLanes x;
  ByteLanes y;
  std::memcpy(&x, a, sizeof x);
  std::memcpy(&y, b, sizeof y);
#ifdef __SSE2__
  return static_cast<std::uint64_t>(__builtin_ia32_pmovmskb128(reinterpret_cast<ByteLanes>(x == y))) ^ 0xFFFF;
#else
  std::uint64_t bits = 0;
  for (unsigned lane = 0; lane < sizeof x; ++lane) bits |= std::uint64_t{x[lane] != y[lane]} << lane;
  return bits;
#endif
}

}  // namespace trawl::engine
