// A key is a state as a few 64-bit words. The functions here take the number of words as a `Words`, which is
// a constant for short keys, so that their loops disappear.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace trawl::engine {

using KeyWord = std::uint64_t;

/// A state that needs a longer key takes less room in a tree, and is no slower there.
inline constexpr std::size_t most_key_words = 12;
using KeyBuffer = std::array<KeyWord, most_key_words>;

template <class Body>
decltype(auto) with_key_words(std::size_t words, Body&& body) {
  switch (words) {
    case 1:
      return body(std::integral_constant<std::size_t, 1>());
    case 2:
      return body(std::integral_constant<std::size_t, 2>());
    case 3:
      return body(std::integral_constant<std::size_t, 3>());
    case 4:
      return body(std::integral_constant<std::size_t, 4>());
    default:
      return body(words);
  }
}

template <class Words, class Body>
[[gnu::always_inline]] inline void for_each_word(Words words, Body body) {
  const std::size_t count = words;
#pragma GCC unroll 4
  for (std::size_t w = 0; w < count; ++w) body(w);
}

template <class Words>
[[gnu::always_inline]] inline void copy_key(KeyWord* to, const KeyWord* from, Words words) {
  for_each_word(words, [&](std::size_t w) { to[w] = from[w]; });
}

template <class Words>
[[gnu::always_inline]] inline void xor_keys(KeyWord* to, const KeyWord* a, const KeyWord* b, Words words) {
  for_each_word(words, [&](std::size_t w) { to[w] = a[w] ^ b[w]; });
}

template <class Words>
[[nodiscard, gnu::always_inline]] inline bool same_key(const KeyWord* a, const KeyWord* b, Words words) {
  KeyWord difference = 0;
  for_each_word(words, [&](std::size_t w) { difference |= a[w] ^ b[w]; });
  return difference == 0;
}

/// Appends words of zero to each key, in place.
inline void widen_keys(KeyWord* keys, std::uint64_t count, std::size_t words, std::size_t new_words) {
  // From the back, so that no key is overwritten before it has moved.
  for (std::uint64_t i = words == new_words ? 0 : count; i-- > 0;)
    for (std::size_t w = new_words; w-- > 0;) keys[i * new_words + w] = w < words ? keys[i * words + w] : 0;
}

/// An odd multiplier for each word, with no relation between them.
inline constexpr KeyBuffer word_multipliers = [] {
  KeyBuffer multipliers{};
  std::uint64_t seed = 0xA0761D6478BD642F;
  for (KeyWord& multiplier : multipliers) {
    multiplier = seed | 1;
    seed = (seed ^ seed >> 29) * 0xBF58476D1CE4E5B9;
  }
  return multipliers;
}();

/// For caches, which use the highest bits and can bear some collisions.
template <class Words>
[[nodiscard, gnu::always_inline]] inline std::uint64_t quick_hash(const KeyWord* key, Words words) {
  std::uint64_t sum = 0;
  for_each_word(words, [&](std::size_t w) { sum += key[w] * word_multipliers[w]; });
  return sum;
}

/// Like the quick_hash() of `key & mask`, but with other multipliers. Otherwise the keys that it gives to one
/// rank could crowd into a part of that rank's tables.
template <class Words>
[[nodiscard, gnu::always_inline]] inline std::uint64_t masked_hash(const KeyWord* key, const KeyWord* mask,
                                                                   Words words) {
  std::uint64_t sum = 0;
  for_each_word(words,
                [&](std::size_t w) { sum += (key[w] & mask[w]) * word_multipliers[most_key_words - 1 - w]; });
  return sum;
}

/// Words that are zero add nothing, so a key keeps its hash when all keys get another word.
class KeyHasher {
 public:
  /// As for a StateHasher.
  explicit KeyHasher(unsigned bits = 64) : mask_(~std::uint64_t{0} >> (64 - bits)) {}

  template <class Words>
  [[nodiscard, gnu::always_inline]] std::uint64_t operator()(const KeyWord* key, Words words) const {
    std::uint64_t sum = 0;
    for_each_word(words, [&](std::size_t w) {
      const __uint128_t product = static_cast<__uint128_t>(key[w]) * word_multipliers[w];
      sum += static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
    });
    return (sum & mask_) * 0x9E3779B97F4A7C15;
  }

 private:
  std::uint64_t mask_;
};

}  // namespace trawl::engine
