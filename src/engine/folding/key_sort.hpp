// Keys are ordered as numbers whose last word is the most significant.

#pragma once

#include <cstdint>
#include <vector>

#include "engine/common/tasks.hpp"
#include "engine/keys/key.hpp"

namespace trawl::engine {

template <class Words>
[[nodiscard, gnu::always_inline]] inline bool key_less(const KeyWord* a, const KeyWord* b, Words words) {
  unsigned less = 0;
  for_each_word(words,
                [&](std::size_t w) { less = unsigned{a[w] < b[w]} | (unsigned{a[w] == b[w]} & less); });
  return less != 0;
}

/// How many of the sorted keys are less than `key`.
template <class Words>
[[nodiscard]] std::size_t count_less(const KeyWord* keys, std::size_t count, const KeyWord* key,
                                     Words words) {
  std::size_t low = 0;
  for (; count > 1; count -= count / 2)
    low += key_less(keys + (low + count / 2) * words, key, words) ? count / 2 : 0;
  return low + (count == 1 && key_less(keys + low * words, key, words) ? 1 : 0);
}

/// `scratch` has as much room as `keys`.
void sort_keys(KeyWord* keys, KeyWord* scratch, std::size_t count, std::size_t words);

/// Merges two sorted lists into `out`.
void merge_keys(const KeyWord* a, std::size_t a_count, const KeyWord* b, std::size_t b_count, KeyWord* out,
                std::size_t words);

/// Sorts keys that are sorted between each two of `bounds`, which start at 0, on all threads.
void merge_runs(KeyWord* keys, KeyWord* scratch, std::vector<std::uint64_t> bounds, std::size_t words,
                TaskRunner& runner);

}  // namespace trawl::engine
