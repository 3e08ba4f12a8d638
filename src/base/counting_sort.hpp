#pragma once

#include <cstddef>
#include <numeric>
#include <vector>

namespace trawl {

/// A stable sort of items into buckets. `for_each(visit)` is called twice, and calls `visit(bucket, item)`
/// for each item. `sorted` grows to hold them. Returns where each bucket begins, and then where the last one
/// ends.
template <class Item, class ForEach>
[[nodiscard]] std::vector<std::size_t> counting_sort(std::size_t buckets, const ForEach& for_each,
                                                     std::vector<Item>& sorted) {
  // A count stands two places on, so that after the sums the entry one place on is where the bucket's next
  // item goes, and in the end where the next bucket begins.
  std::vector<std::size_t> places(buckets + 2);
  for_each([&](std::size_t bucket, const Item& /*item*/) { ++places[bucket + 2]; });
  std::partial_sum(places.begin(), places.end(), places.begin());
  if (sorted.size() < places.back()) sorted.resize(places.back());
  for_each([&](std::size_t bucket, const Item& item) { sorted[places[bucket + 1]++] = item; });
  places.pop_back();
  return places;
}

}  // namespace trawl
