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
  /// True if the state is known. If not, it is from now on.
  [[nodiscard]] bool seen(const Candidate& state) {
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

  /// For when what was sent may not have been stored.
  void forget() noexcept { written_ += ring_bytes; }

 private:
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
};

}  // namespace trawl::engine
