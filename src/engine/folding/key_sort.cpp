#include "engine/folding/key_sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace trawl::engine {
namespace {

/// The places that one pass writes to still fit into the second cache.
constexpr unsigned radix_bits = 11;
/// For each word of a key, a radix sort makes as many passes as merging this many keys does, and then some.
constexpr std::size_t fewest_for_radix_sort = 1024;
constexpr std::size_t most_words_for_radix_sort = 2;
constexpr std::uint64_t keys_per_merging_task = 1 << 18;

template <class Words>
void merge_two(const KeyWord* a, const KeyWord* a_end, const KeyWord* b, const KeyWord* b_end, KeyWord* out,
               Words words) {
  for (; a != a_end && b != b_end; out += words) {
    // Either may be next, so nothing branches on it.
    const KeyWord from_b = 0 - KeyWord{key_less(b, a, words)};
    for_each_word(words, [&](std::size_t w) { out[w] = (b[w] & from_b) | (a[w] & ~from_b); });
    b += words & from_b;
    a += words & ~from_b;
  }
  std::copy(b, b_end, std::copy(a, a_end, out));
}

/// Both sorts return the array that has the result.
template <class Words>
KeyWord* merge_sort(KeyWord* from, KeyWord* to, std::size_t count, Words words) {
  for (std::size_t run = 1; run < count; run *= 2, std::swap(from, to)) {
    for (std::size_t begin = 0; begin < count; begin += 2 * run) {
      const KeyWord* const middle = from + std::min(count, begin + run) * words;
      merge_two(from + begin * words, middle, middle, from + std::min(count, begin + 2 * run) * words,
                to + begin * words, words);
    }
  }
  return from;
}

/// From the least significant digit, and only over bits in which the keys differ.
template <class Words>
KeyWord* sort_by_digits(KeyWord* from, KeyWord* to, std::size_t count, Words words) {
  constexpr KeyWord digit_mask = (1 << radix_bits) - 1;
  for (std::size_t w = 0; w < words; ++w) {
    KeyWord varying = 0;
    for (std::size_t i = 0; i < count; ++i) varying |= from[i * words + w] ^ from[w];
    for (; varying != 0; std::swap(from, to)) {
      const int shift = std::countr_zero(varying);
      varying &= ~(digit_mask << shift);
      std::array<std::uint32_t, digit_mask + 1> places{};
      for (std::size_t i = 0; i < count; ++i) ++places[from[i * words + w] >> shift & digit_mask];
      std::uint32_t start = 0;
      for (std::uint32_t& place : places) start += std::exchange(place, start);
      for (const KeyWord* key = from; key != from + count * words; key += words)
        copy_key(to + std::size_t{places[key[w] >> shift & digit_mask]++} * words, key, words);
    }
  }
  return from;
}

}  // namespace

void sort_keys(KeyWord* keys, KeyWord* scratch, std::size_t count, std::size_t words) {
  const bool by_radix = words <= most_words_for_radix_sort && count >= words * fewest_for_radix_sort;
  const KeyWord* const sorted = with_key_words(words, [&](auto fixed) {
    return by_radix ? sort_by_digits(keys, scratch, count, fixed) : merge_sort(keys, scratch, count, fixed);
  });
  if (sorted != keys) std::copy_n(sorted, count * words, keys);
}

void merge_keys(const KeyWord* a, std::size_t a_count, const KeyWord* b, std::size_t b_count, KeyWord* out,
                std::size_t words) {
  with_key_words(words,
                 [&](auto fixed) { merge_two(a, a + a_count * words, b, b + b_count * words, out, fixed); });
}

void merge_runs(KeyWord* keys, KeyWord* scratch, std::vector<std::uint64_t> bounds, std::size_t words,
                TaskRunner& runner) {
  struct Merge {
    std::uint64_t a, a_end, b, b_end, out;
  };
  KeyWord* from = keys;
  KeyWord* to = scratch;
  // One more pass, with a single run, copies the result back.
  for (; bounds.size() > 2 || from != keys; std::swap(from, to)) {
    std::vector<Merge> merges;
    std::vector<std::uint64_t> merged{0};
    for (std::size_t run = 0; run + 1 < bounds.size(); run += 2) {
      const std::uint64_t middle = bounds[run + 1];
      const std::uint64_t end = bounds[std::min(run + 2, bounds.size() - 1)];
      for (std::uint64_t a = bounds[run], b = middle; a < middle || b < end;) {
        const std::uint64_t a_end = std::min(middle, a + keys_per_merging_task);
        const std::uint64_t b_end =
            a_end == middle ? end : b + count_less(from + b * words, end - b, from + a_end * words, words);
        merges.push_back({a, a_end, b, b_end, a + b - middle});
        a = a_end;
        b = b_end;
      }
      merged.push_back(end);
    }
    runner.for_tasks(merges.size(), [&](unsigned, std::uint64_t task) {
      const auto [a, a_end, b, b_end, out] = merges[task];
      if (runner.stop_due() == Stop::none)
        merge_keys(from + a * words, a_end - a, from + b * words, b_end - b, to + out * words, words);
    });
    if (const Stop stop = runner.stop_due(); stop != Stop::none) throw StoreFailure{stop};
    bounds = std::move(merged);
  }
}

}  // namespace trawl::engine
