#pragma once

#include <cstdint>
#include <vector>

#include "engine/keys/key.hpp"

namespace trawl::engine {

/// A permutation of a key's lowest bits. A key has its bits in the order in which they were needed. Sorted
/// keys are far more regular if the bits of each field, and the fields of each process, stand together.
class KeyOrder {
 public:
  /// Bit i goes to places[i]. Higher bits stay where they are.
  explicit KeyOrder(std::vector<std::uint16_t> places = {});

  [[nodiscard]] const std::vector<std::uint16_t>& places() const noexcept { return places_; }

  void apply(KeyWord* keys, std::size_t count, std::size_t words) const { move(forth_, keys, count, words); }
  void undo(KeyWord* keys, std::size_t count, std::size_t words) const { move(back_, keys, count, words); }

 private:
  /// For each byte of a key and each of its values, the key that its bits become.
  using Table = std::vector<KeyWord>;

  void move(const Table& table, KeyWord* keys, std::size_t count, std::size_t words) const;

  std::vector<std::uint16_t> places_;
  std::size_t moved_words_;
  Table forth_;
  Table back_;
};

}  // namespace trawl::engine
