#include "engine/net/routing.hpp"

namespace trawl::engine {
namespace {

/// Of all ranks together. The ranges then differ by a few percent.
constexpr std::uint64_t range_samples = 2048;
constexpr std::uint64_t fewest_range_samples_per_rank = 32;
/// Any string is a right bound. A short one only shares less evenly.
constexpr std::size_t longest_bound = 1024;

/// It stands for the items since the sample before.
struct RangeSample {
  std::string key;
  std::uint64_t weight = 0;

  static auto fields(auto& self) { return std::tie(self.key, self.weight); }
};

}  // namespace

KeyRanges::KeyRanges(Exchange& exchange, std::size_t count,
                     const std::function<std::string(std::size_t)>& key,
                     const std::function<std::uint64_t(std::size_t)>& weight) {
  const auto ranks = static_cast<std::uint64_t>(exchange.size());
  if (ranks == 1) return;
  std::uint64_t own = 0;
  for (std::size_t i = 0; i < count; ++i) own += weight(i);
  const std::uint64_t total = sum(exchange, own);
  const std::uint64_t step = total / std::max(range_samples, fewest_range_samples_per_rank * ranks) + 1;
  std::vector<RangeSample> mine;
  for (std::uint64_t i = 0, passed = 0; i < count; ++i)
    if ((passed += weight(i)) >= step || i + 1 == count)
      mine.push_back({key(i).substr(0, longest_bound), std::exchange(passed, 0)});

  std::vector<RangeSample> all;
  for (const std::vector<RangeSample>& theirs : gather(exchange, mine))
    all.insert(all.end(), theirs.begin(), theirs.end());
  std::ranges::stable_sort(all, {}, &RangeSample::key);
  std::uint64_t below = 0;
  for (const RangeSample& sample : all) {
    // A heavy item goes to the rank on which its middle falls.
    while (bounds_.size() + 1 < ranks && (below + sample.weight / 2) * ranks >= (bounds_.size() + 1) * total)
      bounds_.push_back(sample.key);
    below += sample.weight;
  }
}

}  // namespace trawl::engine
