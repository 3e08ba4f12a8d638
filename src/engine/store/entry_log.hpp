#pragma once

#include <atomic>
#include <span>

#include "base/prefetch.hpp"
#include "engine/store/store.hpp"

namespace trawl::engine {

/// The log of a NumberingTable whose keys have one small type, with `==` and hash(). Its counter is relaxed:
/// it only hands out places, and the table's slots publish what is written there.
template <class SmallKey>
class EntryLog {
 public:
  using Key = SmallKey;
  using Stored = const Key*;

  explicit EntryLog(MemoryBudget& budget) : keys_(budget, budget.total()) {}

  [[nodiscard]] std::uint64_t size() const noexcept { return size_.load(std::memory_order_relaxed); }
  [[nodiscard]] double mean_bytes() const noexcept { return sizeof(Key); }
  [[nodiscard]] const Key& at(StateId id) const noexcept { return keys_.data<Key>()[id]; }

  [[nodiscard]] std::uint64_t hash(const Key& key) const noexcept { return key.hash(); }
  [[nodiscard]] std::uint64_t hash_at(StateId id) const noexcept { return at(id).hash(); }
  /// Where a key lies. It is on its way to the cache.
  [[gnu::always_inline]] Stored fetch(StateId id) const noexcept {
    prefetch_line(&at(id));
    return &at(id);
  }
  [[nodiscard]] static bool same(Stored stored, const Key& key) noexcept { return *stored == key; }

  [[nodiscard]] bool reserve(std::uint64_t count) { return keys_.grow_to(count * sizeof(Key)); }
  /// Returns the first new id. The ids must have been reserved.
  StateId append(std::span<const Key> batch, std::span<const std::uint16_t> picks) {
    const StateId first = size_.fetch_add(picks.size(), std::memory_order_relaxed);
    Key* to = keys_.data<Key>() + first;
    for (const std::size_t i : picks) *to++ = batch[i];
    return first;
  }

 private:
  Region keys_;
  alignas(64) std::atomic<std::uint64_t> size_ = 0;
};

}  // namespace trawl::engine
