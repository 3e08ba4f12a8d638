#pragma once

#include <bit>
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
  /// The owner of each *bucket*, which is the classes whose hashes begin alike. There are buckets_for() the
  /// ranks. If it is empty, the ranks take turns.
  std::vector<int> owners;

  /// A power of two.
  [[nodiscard]] static std::size_t buckets_for(int ranks) {
    constexpr std::size_t buckets_per_rank = 128;
    return std::bit_ceil(buckets_per_rank * static_cast<std::size_t>(ranks));
  }

  /// Nearly every edge needs it, so it is only a product for each word. Its highest bits are the best, and
  /// say nothing about those of a KeyHasher, by which a rank's table goes.
  template <class Words>
  [[nodiscard, gnu::always_inline]] std::uint64_t hash(const KeyWord* key, Words words) const {
    return masked_hash(key, mask.data(), words);
  }
};

/// Says which rank owns a state: by the class of its key where states are packed, and else by the hash of its
/// bytes. No result and no stored file depends on it.
class Partition {
 public:
  Partition(int ranks, unsigned hash_bits)
      : ranks_(static_cast<std::uint64_t>(ranks)), state_hasher_(hash_bits) {}
  Partition(int ranks, unsigned hash_bits, const KeyCodec& codec, KeyClasses classes)
      : Partition(ranks, hash_bits) {
    codec_ = &codec;
    classes_ = std::move(classes);
    for (std::size_t bucket = classes_.owners.size(); bucket < KeyClasses::buckets_for(ranks); ++bucket)
      classes_.owners.push_back(static_cast<int>(bucket % ranks_));
    shift_ = 64 - static_cast<unsigned>(std::countr_zero(classes_.owners.size()));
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

  /// A function from keys to their owners. It holds copies, which a loop can keep in registers.
  template <class Words>
  [[nodiscard]] auto owner_of_keys(Words words) const {
    return [mask = classes_.mask, owners = classes_.owners.data(), shift = shift_,
            words](const KeyWord* key) { return owners[masked_hash(key, mask.data(), words) >> shift]; };
  }

 private:
  [[nodiscard]] int owner_of_class(std::uint64_t hash) const noexcept {
    return classes_.owners[hash >> shift_];
  }

  /// No rank stores a state that has no key, so any may be asked for it.
  [[nodiscard, gnu::noinline]] std::uint64_t hash_by_key(StateView state) const {
    KeyBuffer key;
    return codec_->pack(state, key.data()) ? classes_.hash(key.data(), codec_->words()) : 0;
  }

  std::uint64_t ranks_;
  StateHasher state_hasher_;
  const KeyCodec* codec_ = nullptr;
  KeyClasses classes_;
  unsigned shift_ = 0;  ///< from a hash to its bucket
};

}  // namespace trawl::engine
