#include "engine/keys/class_choice.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <queue>

namespace trawl::engine {
namespace {

/// With so many classes of equal weight, a rank's load strays from the mean by a tenth, as a rule. More would
/// make more edges cross.
constexpr double classes_per_rank = 96;
constexpr double frugal_classes_per_rank = 20;
/// So many pairs of the sample should still share a class in the end, or their count would mean little.
constexpr double pairs_for_an_estimate = 64;
constexpr std::size_t largest_sample = 1 << 14;
/// A field that never changed in the sample may yet do so this often.
constexpr double least_crossing_share = 0.002;
/// In bits.
constexpr double least_useful_entropy = 0.02;

/// The chance that two keys of a sample lie in one class. Its negative logarithm is their collision entropy.
class CollisionCounter {
 public:
  explicit CollisionCounter(std::size_t keys) : slots_(4 * std::bit_ceil(keys)) {}

  double chance(const std::vector<KeyWord>& keys, const KeyBuffer& mask, std::size_t words) {
    std::ranges::fill(slots_, Slot());
    const KeyClasses classes{mask};
    const std::size_t count = keys.size() / words;
    std::uint64_t pairs = 1;
    with_key_words(words, [&](auto fixed) {
      for (std::size_t i = 0; i < count; ++i) {
        const std::uint64_t hash = classes.hash(&keys[i * fixed], fixed);
        std::size_t at = scale(hash, slots_.size());
        while (slots_[at].count != 0 && slots_[at].hash != hash) at = (at + 1) & (slots_.size() - 1);
        slots_[at].hash = hash;
        pairs += slots_[at].count++;
      }
    });
    return 2 * static_cast<double>(pairs) / static_cast<double>(count * count);
  }

 private:
  struct Slot {
    std::uint64_t hash = 0;
    std::uint64_t count = 0;
  };
  std::vector<Slot> slots_;
};

}  // namespace

std::size_t sample_size_for(int ranks) {
  return std::min(largest_sample,
                  static_cast<std::size_t>(std::sqrt(2 * pairs_for_an_estimate * classes_per_rank * ranks)));
}

double share_of_crossing_edges(const EdgeSample& sample, const KeyBuffer& mask, std::size_t words) {
  std::size_t crossing = 0;
  for (std::size_t at = 0; at < sample.flips.size(); at += words) {
    KeyWord any = 0;
    for (std::size_t w = 0; w < words; ++w) any |= sample.flips[at + w] & mask[w];
    crossing += any != 0 ? 1 : 0;
  }
  return static_cast<double>(crossing * words) / static_cast<double>(sample.flips.size() + 1);
}

KeyBuffer choose_class_mask(const EdgeSample& sample, const KeyCodec& codec, int ranks, bool is_frugal) {
  const std::size_t words = codec.words();
  std::vector<FieldId> open;
  for (FieldId field = 0; field < codec.field_count(); ++field)
    if (codec.bits(field) > 0) open.push_back(field);
  CollisionCounter counter(sample.keys.size() / words);
  struct Choice {
    KeyBuffer mask{};
    double collisions = 1;
    double crossing = 0;
  };
  Choice chosen;
  const double classes = (is_frugal ? frugal_classes_per_rank : classes_per_rank) * ranks;
  while (chosen.collisions * classes > 1) {
    Choice best;
    double best_merit = 0;
    // A field that tells no more keys apart now never will, so each round has fewer to try.
    std::erase_if(open, [&](FieldId field) {
      Choice with = chosen;
      codec.add_bits_of(field, with.mask);
      with.collisions = counter.chance(sample.keys, with.mask, words);
      const double entropy = std::log2(chosen.collisions / with.collisions);
      if (entropy < least_useful_entropy) return true;
      with.crossing = share_of_crossing_edges(sample, with.mask, words);
      if (const double merit = entropy / (with.crossing - chosen.crossing + least_crossing_share);
          merit > best_merit) {
        best_merit = merit;
        best = with;
      }
      return false;
    });
    if (best_merit == 0) return KeyClasses().mask;
    chosen = best;
  }
  return chosen.mask;
}

std::vector<int> deal_buckets(std::span<const std::uint64_t> loads, int ranks) {
  std::vector<std::size_t> heaviest_first(loads.size());
  std::iota(heaviest_first.begin(), heaviest_first.end(), 0);
  std::ranges::stable_sort(heaviest_first, std::greater(), [&](std::size_t bucket) { return loads[bucket]; });
  // Later levels have other classes, which fall into all buckets alike.
  const std::uint64_t later =
      std::accumulate(loads.begin(), loads.end(), std::uint64_t{0}) / loads.size() + 1;
  using Rank = std::pair<std::uint64_t, int>;
  std::priority_queue<Rank, std::vector<Rank>, std::greater<>> lightest;
  for (int rank = 0; rank < ranks; ++rank) lightest.emplace(0, rank);
  std::vector<int> owners(loads.size());
  for (const std::size_t bucket : heaviest_first) {
    const auto [load, rank] = lightest.top();
    lightest.pop();
    owners[bucket] = rank;
    lightest.emplace(load + loads[bucket] + later, rank);
  }
  return owners;
}

}  // namespace trawl::engine
