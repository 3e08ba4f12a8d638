#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "engine/common/hash.hpp"
#include "engine/keys/key_codec.hpp"

namespace trawl::engine {

/// Keys that agree on some bits form a class, and stay together. If those bits seldom change, most successors
/// stay on their rank.
struct KeyClasses {
  KeyBuffer mask = [] {
    KeyBuffer all;
    all.fill(~KeyWord{0});
    return all;
  }();
  /// The owner of each *bucket*, which is some classes with like hashes. Empty if each rank has one bucket.
  std::vector<int> owners;

  /// A rank's table goes by the key's hash, so this one must seem unrelated to it.
  template <class Words>
  [[nodiscard, gnu::always_inline]] std::uint64_t hash(const KeyWord* key, Words words,
                                                       KeyHasher hasher) const {
    KeyBuffer masked;
    for_each_word(words, [&](std::size_t w) { masked[w] = key[w] & mask[w]; });
    const std::uint64_t once = hasher(masked.data(), words);
    return (once ^ once >> 32) * 0xD6E8FEB86659FD93;
  }
};

/// Says which rank owns a state: by the class of its key where states are packed, and else by the hash of its
/// bytes. No result and no stored file depends on it.
class Partition {
 public:
  Partition(int ranks, unsigned hash_bits)
      : ranks_(static_cast<std::uint64_t>(ranks)), state_hasher_(hash_bits), key_hasher_(hash_bits) {}
  Partition(int ranks, unsigned hash_bits, const KeyCodec& codec, KeyClasses classes)
      : Partition(ranks, hash_bits) {
    codec_ = &codec;
    classes_ = std::move(classes);
    if (!classes_.owners.empty()) return;
    for (int rank = 0; rank < ranks; ++rank) classes_.owners.push_back(rank);
  }

  [[nodiscard]] const KeyClasses& classes() const noexcept { return classes_; }

  /// Without a codec, this is also the hash that a store expects in a Candidate.
  [[nodiscard, gnu::always_inline]] std::uint64_t hash(StateView state) const {
    return codec_ == nullptr ? state_hasher_(state) : hash_by_key(state);
  }
  [[nodiscard]] int owner_of_hash(std::uint64_t hash) const noexcept {
    return codec_ == nullptr ? static_cast<int>(scale(hash, ranks_)) : owner_of_class(hash);
  }
  [[nodiscard]] int owner(StateView state) const { return ranks_ == 1 ? 0 : owner_of_hash(hash(state)); }

  template <class Words>
  [[nodiscard, gnu::always_inline]] int owner(const KeyWord* key, Words words) const {
    return owner_of_class(classes_.hash(key, words, key_hasher_));
  }
  /// The same for many keys.
  template <class Words>
  void owners(const KeyWord* __restrict keys, std::size_t count, Words words, int* __restrict found) const {
#pragma GCC unroll 2
    for (std::size_t i = 0; i < count; ++i) found[i] = owner(keys + i * words, words);
  }

 private:
  [[nodiscard]] int owner_of_class(std::uint64_t hash) const noexcept {
    return classes_.owners[scale(hash, classes_.owners.size())];
  }

  /// No rank stores a state that has no key, so any may be asked for it.
  [[nodiscard, gnu::noinline]] std::uint64_t hash_by_key(StateView state) const {
    KeyBuffer key;
    return codec_->pack(state, key.data()) ? classes_.hash(key.data(), codec_->words(), key_hasher_) : 0;
  }

  std::uint64_t ranks_;
  StateHasher state_hasher_;
  KeyHasher key_hasher_;
  const KeyCodec* codec_ = nullptr;
  KeyClasses classes_;
};

}  // namespace trawl::engine
