#pragma once

#include <cstdint>

#include "engine/common/hash.hpp"
#include "engine/keys/key_codec.hpp"

namespace trawl::engine {

/// Says which rank owns a state: by the hash of its key where states are packed, and else by the hash of its
/// bytes. No result and no stored file depends on it.
class Partition {
 public:
  /// `codec` may be null.
  Partition(int ranks, unsigned hash_bits, const KeyCodec* codec)
      : ranks_(static_cast<std::uint64_t>(ranks)),
        state_hasher_(hash_bits),
        key_hasher_(hash_bits),
        codec_(codec) {}

  [[nodiscard]] int owner_of_hash(std::uint64_t hash) const noexcept {
    return static_cast<int>(scale(hash, ranks_));
  }

  /// Without a codec, this is also the hash that a store expects in a Candidate.
  [[nodiscard, gnu::always_inline]] std::uint64_t hash(StateView state) const {
    return codec_ == nullptr ? state_hasher_(state) : hash_by_key(state);
  }
  [[nodiscard]] int owner(StateView state) const { return ranks_ == 1 ? 0 : owner_of_hash(hash(state)); }

  template <class Words>
  [[nodiscard, gnu::always_inline]] int owner(const KeyWord* key, Words words) const {
    return owner_of_hash(remix(key_hasher_(key, words)));
  }

 private:
  /// A rank's table goes by the key's hash, so the owner must seem unrelated to it.
  static std::uint64_t remix(std::uint64_t hash) noexcept { return (hash ^ hash >> 32) * 0xD6E8FEB86659FD93; }

  /// No rank stores a state that has no key, so any may be asked for it.
  [[nodiscard, gnu::noinline]] std::uint64_t hash_by_key(StateView state) const {
    KeyBuffer key;
    return codec_->pack(state, key.data()) ? remix(key_hasher_(key.data(), codec_->words())) : 0;
  }

  std::uint64_t ranks_;
  StateHasher state_hasher_;
  KeyHasher key_hasher_;
  const KeyCodec* codec_;
};

}  // namespace trawl::engine
