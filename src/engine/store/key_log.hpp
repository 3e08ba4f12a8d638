#pragma once

#include <atomic>
#include <span>

#include "engine/store/store.hpp"

namespace trawl::engine {

/// The log of a KeyTable whose keys have one small type, with `==` and hash(). Its counter is relaxed: it
/// only hands out places, and the table's slots publish what is written there.
template <class SmallKey>
class KeyLog {
 public:
  using Key = SmallKey;

  explicit KeyLog(MemoryBudget& budget) : keys_(budget, budget.total()) {}

  [[nodiscard]] std::uint64_t size() const noexcept { return size_.load(std::memory_order_relaxed); }
  [[nodiscard]] double mean_bytes() const noexcept { return sizeof(Key); }
  [[nodiscard]] const Key& at(StateId id) const noexcept { return keys_.data<Key>()[id]; }
  [[nodiscard]] bool holds(StateId id, const Key& key) const noexcept { return at(id) == key; }
  [[nodiscard]] std::uint64_t hash(const Key& key) const noexcept { return key.hash(); }
  [[nodiscard]] std::uint64_t hash_at(StateId id) const noexcept { return at(id).hash(); }
  void prefetch(StateId id) const noexcept { __builtin_prefetch(&at(id)); }
  /// Calls `differs(i)` for each picked key that is not the one at `ids[i]`.
  template <class Differs>
  void compare(std::span<const Key> batch, std::span<const std::uint16_t> picks, const StateId* ids,
               Differs differs) const {
    for (const std::size_t i : picks) prefetch(ids[i]);
    for (const std::size_t i : picks) {
      if (!holds(ids[i], batch[i])) differs(i);
    }
  }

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
