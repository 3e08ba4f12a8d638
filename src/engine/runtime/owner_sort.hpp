#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace trawl::engine {

/// Groups items by the rank that they go to, so that each rank's batch is locked once. It is a counting sort
/// that looks only at the ranks that occur.
class OwnerSort {
 public:
  explicit OwnerSort(int ranks) : places_(static_cast<std::size_t>(ranks)) {}

  /// Calls `place(item, position)` for each item, and then `send(owner, begin, end)` for each owner's
  /// positions.
  template <class Place, class Send>
  void operator()(std::span<const int> owners, Place place, Send send) {
    occurring_.clear();
    for (const int owner : owners)
      if (places_[owner]++ == 0) occurring_.push_back(owner);
    std::uint32_t start = 0;
    for (const int owner : occurring_) start += std::exchange(places_[owner], start);
    for (std::size_t item = 0; item < owners.size(); ++item) place(item, places_[owners[item]]++);
    start = 0;
    for (const int owner : occurring_) {
      const std::uint32_t end = std::exchange(places_[owner], 0);
      send(owner, start, end);
      start = end;
    }
  }

 private:
  std::vector<std::uint32_t> places_;  ///< by rank; zero between calls
  std::vector<int> occurring_;
};

}  // namespace trawl::engine
