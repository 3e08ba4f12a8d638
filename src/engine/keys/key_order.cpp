#include "engine/keys/key_order.hpp"

#include <utility>

namespace trawl::engine {

KeyOrder::KeyOrder(std::vector<std::uint16_t> places)
    : places_(std::move(places)),
      moved_words_((places_.size() + 63) / 64),
      forth_(8 * moved_words_ * 256 * moved_words_),
      back_(forth_.size()) {
  const auto connect = [&](Table& table, std::size_t from, std::size_t to) {
    for (std::size_t value = 0; value < 256; ++value)
      table[(from / 8 * 256 + value) * moved_words_ + to / 64] |= KeyWord{value >> from % 8 & 1} << to % 64;
  };
  for (std::size_t bit = 0; bit < 64 * moved_words_; ++bit) {
    const std::size_t place = bit < places_.size() ? places_[bit] : bit;
    connect(forth_, bit, place);
    connect(back_, place, bit);
  }
}

void KeyOrder::move(const Table& table, KeyWord* keys, std::size_t count, std::size_t words) const {
  if (moved_words_ == 0) return;
  with_key_words(moved_words_, [&](auto moved) {
    const KeyWord* const parts = table.data();
    for (KeyWord* key = keys; key != keys + count * words; key += words) {
      KeyBuffer sum;
      for_each_word(moved, [&](std::size_t w) { sum[w] = 0; });
      for_each_word(moved, [&](std::size_t w) {
#pragma GCC unroll 8
        for (std::size_t byte = 0; byte < 8; ++byte)
          xor_keys(sum.data(), sum.data(),
                   parts + ((8 * w + byte) * 256 + (key[w] >> 8 * byte & 255)) * moved, moved);
      });
      copy_key(key, sum.data(), moved);
    }
  });
}

}  // namespace trawl::engine
