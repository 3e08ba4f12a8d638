#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "engine/store/store.hpp"

namespace trawl::engine {

/// Some of the states that one thread sent lately. It compares their bytes: dropping a state on the word of
/// its hash would make the search lossy.
class SentCache {
 public:
  /// True if the state is known to have been sent. If not, the caller must send it.
  [[nodiscard]] bool seen(const Candidate& state) {
    // Where repeats are rare, the cache costs more than it saves. It then rests, and has another trial later.
    if (resting_ > 0) {
      --resting_;
      return false;
    }
    const bool hit = look_up(state);
    hits_ += hit ? 1 : 0;
    if (++tries_ == trial) {
      if (hits_ < trial / 4) resting_ = 16 * trial;
      tries_ = hits_ = 0;
    }
    return hit;
  }

  /// For when what was sent may not have been stored.
  void forget() noexcept { written_ += ring_bytes; }

 private:
  bool look_up(const Candidate& state) {
    if (state.size > ring_bytes / 64) return false;
    if (entries_.empty()) [[unlikely]] {
      entries_.resize(entry_count);
      ring_.resize(ring_bytes + ring_bytes / 64);
    }
    Entry& entry = entries_[state.hash / 256 % entry_count];
    const auto check = static_cast<std::uint32_t>(state.hash >> 24);
    if (entry.check == check && entry.size == state.size &&
        written_ - entry.position < ring_bytes - ring_bytes / 64 &&
        std::memcmp(ring_.data() + entry.position % ring_bytes, state.bytes, state.size) == 0) {
      return true;
    }
    entry = {written_, check, state.size};
    std::memcpy(ring_.data() + written_ % ring_bytes, state.bytes, state.size);
    written_ += state.size;
    return false;
  }

  static constexpr std::size_t trial = 1 << 15;
  static constexpr std::size_t entry_count = 1 << 12;
  /// A state that starts in the ring may run over its end.
  static constexpr std::size_t ring_bytes = 1 << 18;

  struct Entry {
    std::uint64_t position = 0;
    std::uint32_t check = 0;
    std::uint32_t size = 0;
  };

  std::vector<Entry> entries_;
  std::vector<std::byte> ring_;
  std::uint64_t written_ = ring_bytes;
  std::size_t tries_ = 0;
  std::size_t hits_ = 0;
  std::size_t resting_ = 0;
};

}  // namespace trawl::engine
