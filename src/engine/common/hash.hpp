#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "trawl/successors.hpp"

namespace trawl::engine {

/// Maps a hash evenly to [0, count), by its high bits.
[[nodiscard]] inline std::uint64_t scale(std::uint64_t hash, std::uint64_t count) noexcept {
  return static_cast<std::uint64_t>((static_cast<__uint128_t>(hash) * count) >> 64);
}

/// Hashes two words, for keys too short to be worth XXH3.
[[nodiscard]] inline std::uint64_t mix(std::uint64_t a, std::uint64_t b) noexcept {
  const __uint128_t product = static_cast<__uint128_t>(a ^ 0xA0761D6478BD642F) * (b ^ 0xE7037ED1A0B428DB);
  return (static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64)) *
         0x9E3779B97F4A7C15;
}

/// The high bits of a state's hash choose its rank, so a rank's own tables go by the others.
[[nodiscard]] inline std::uint64_t within_rank(std::uint64_t hash) noexcept { return std::rotl(hash, 20); }

/// The four bits that a hash sets in its word of a Bloom filter.
[[nodiscard]] inline std::uint64_t bloom_bits(std::uint64_t hash) noexcept {
  const std::uint64_t random = mix(hash, 0);
  std::uint64_t bits = 0;
  for (const int shift : {58, 52, 46, 40}) bits |= std::uint64_t{1} << (random >> shift & 63);
  return bits;
}

/// For each state that gets past this word of a Bloom filter, so many others are expected not to.
[[nodiscard]] inline double misses_per_state(std::uint64_t word) noexcept {
  const double share = std::min(std::popcount(word), 63) / 64.0;
  const double chance = share * share * share * share;
  return chance / (1 - chance);
}

/// Only for a processor that has AVX2.
[[nodiscard]] std::uint64_t xxh3_with_avx2(const void* bytes, std::size_t size) noexcept;

class StateHasher {
 public:
  /// With fewer than 64 bits there are only that many different hashes, which tests use to force collisions.
  explicit StateHasher(unsigned bits = 64) : mask_(~std::uint64_t{0} >> (64 - bits)) {}

  [[nodiscard, gnu::flatten]] std::uint64_t operator()(StateView state) const noexcept {
    return (xxh3(state) & mask_) * 0x9E3779B97F4A7C15;
  }

 private:
  static std::uint64_t xxh3(StateView state) noexcept {
#ifdef __x86_64__
    // Only past this length does XXH3 work in vectors. Their width does not change the value.
    if (state.size() > XXH3_MIDSIZE_MAX && __builtin_cpu_supports("avx2"))
      return xxh3_with_avx2(state.data(), state.size());
#endif
    return XXH3_64bits(state.data(), state.size());
  }

  std::uint64_t mask_;
};

}  // namespace trawl::engine
