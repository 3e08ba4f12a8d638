#pragma once

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "engine/keys/key.hpp"

namespace trawl::engine {

/// One thread's hash table from keys to words, with linear probing. A slot is a key and then its word. Hot
/// loops read a key's first slot themselves, which is number `quick_hash(key) >> shift()`.
class KeyMap {
 public:
  /// `absent` is the word of an empty slot, and of no key. `slots` is a power of two, at least 2.
  KeyMap(std::size_t words, std::size_t slots, KeyWord absent) : words_(words), absent_(absent) {
    grow_to(slots);
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t bytes() const noexcept { return slots_.size() * sizeof(KeyWord); }
  [[nodiscard]] const KeyWord* slots() const noexcept { return slots_.data(); }
  [[nodiscard]] unsigned shift() const noexcept { return shift_; }

  [[nodiscard]] KeyWord find(const KeyWord* key) const { return slots_[place_of(key) + words_]; }

  /// First grows to at least so many slots, which must be a power of two and more than size().
  void insert(const KeyWord* key, KeyWord word, std::size_t slots) {
    if (slots * (words_ + 1) > slots_.size()) grow_to(slots);
    KeyWord* const slot = &slots_[place_of(key)];
    copy_key(slot, key, words_);
    slot[words_] = word;
    ++size_;
  }

 private:
  [[nodiscard]] std::size_t place_of(const KeyWord* key) const {
    return with_key_words(words_, [&](auto words) {
      const std::uint64_t last = ~std::uint64_t{0} >> shift_;
      for (std::uint64_t at = quick_hash(key, words) >> shift_;; at = (at + 1) & last) {
        const KeyWord* const slot = &slots_[at * (words + 1)];
        if (slot[words] == absent_ || same_key(slot, key, words)) return at * (words + 1);
      }
    });
  }

  void grow_to(std::size_t slots) {
    const std::vector<KeyWord> old = std::exchange(slots_, std::vector<KeyWord>(slots * (words_ + 1)));
    for (std::size_t at = 0; at < slots_.size(); at += words_ + 1) slots_[at + words_] = absent_;
    shift_ = 64 - static_cast<unsigned>(std::countr_zero(slots));
    for (std::size_t at = 0; at < old.size(); at += words_ + 1)
      if (old[at + words_] != absent_) std::copy_n(&old[at], words_ + 1, &slots_[place_of(&old[at])]);
  }

  std::size_t words_;
  KeyWord absent_;
  std::vector<KeyWord> slots_;
  unsigned shift_ = 0;
  std::size_t size_ = 0;
};

}  // namespace trawl::engine
