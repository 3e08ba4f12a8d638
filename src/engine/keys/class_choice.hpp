// Chooses the fields whose values decide a state's rank (Jinnai and Fukunaga 2017). They should seldom
// change, so that most edges stay on their rank, and should still tell enough states apart to keep the ranks
// equally busy. It adds one field after the other: the one that gains most entropy for each edge that it
// makes cross.

#pragma once

#include <span>
#include <vector>

#include "engine/keys/partition.hpp"

namespace trawl::engine {

/// Some states of one level, and some of their edges.
struct EdgeSample {
  std::vector<KeyWord> keys;
  /// For each edge, the bits in which its ends differ.
  std::vector<KeyWord> flips;

  static auto fields(auto& self) { return std::tie(self.keys, self.flips); }
};

/// The keys that a sample needs for choose_class_mask().
[[nodiscard]] std::size_t sample_size_for(int ranks);

/// All bits, if no fewer will do. A frugal choice has fewer and larger classes, which fold into less memory,
/// and load the ranks less evenly.
[[nodiscard]] KeyBuffer choose_class_mask(const EdgeSample& sample, const KeyCodec& codec, int ranks,
                                          bool is_frugal);

/// The share of the edges whose ends lie in different classes.
[[nodiscard]] double share_of_crossing_edges(const EdgeSample& sample, const KeyBuffer& mask,
                                             std::size_t words);

/// For KeyClasses::owners. Gives the heaviest bucket that is left to the lightest rank (Graham 1969).
[[nodiscard]] std::vector<int> deal_buckets(std::span<const std::uint64_t> loads, int ranks);

}  // namespace trawl::engine
