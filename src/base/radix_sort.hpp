#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace trawl {

/// Sorts by `key(item)`, a number of up to 64 bits, a byte at a time from the lowest. Bytes in which all keys
/// agree cost nothing, so keys from a narrow range sort several times as fast as by comparisons.
template <class Item, class Key>
void radix_sort(std::span<Item> items, const Key& key) {
  // Below this, clearing the counts takes longer than comparing.
  constexpr std::size_t fewest_items = 96;
  if (items.size() < fewest_items) {
    std::ranges::sort(items, {}, key);
    return;
  }
  std::uint64_t varying = 0;
  for (const Item& item : items) varying |= key(item) ^ key(items.front());

  std::vector<Item> spare(items.size());
  std::span<Item> from = items, to = spare;
  for (unsigned shift = 0; shift < 64; shift += 8) {
    if ((varying >> shift & 0xFF) == 0) continue;
    std::array<std::size_t, 256> places{};
    for (const Item& item : from) ++places[key(item) >> shift & 0xFF];
    for (std::size_t total = 0; std::size_t & place : places) total += std::exchange(place, total);
    for (const Item& item : from) to[places[key(item) >> shift & 0xFF]++] = item;
    std::swap(from, to);
  }
  if (from.data() != items.data()) std::ranges::copy(from, items.begin());
}

}  // namespace trawl
