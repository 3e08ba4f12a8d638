// The append-only arrays behind a KeyTable. Their counters are relaxed: they only hand out places, and what
// is written there is published by the table's slots, or by the end of a level.

#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <span>
#include <vector>

#include "engine/store/hash.hpp"
#include "engine/store/store.hpp"

namespace trawl::engine {

/// Keys of one small type, which has `==` and hash().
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
  void prefetch_place(StateId id) const noexcept { __builtin_prefetch(&at(id)); }
  void prefetch_key(StateId /*id*/) const noexcept {}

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

/// States, back to back. Unless all have one size, a word per state holds its offset and size.
class StateLog {
 public:
  using Key = Candidate;

  /// `largest` bounds the bytes, spilled ones included.
  StateLog(MemoryBudget& budget, const StoreOptions& options, std::size_t largest)
      : fixed_size_(options.fixed_size),
        hasher_(options.hash_bits),
        bytes_(budget, largest),
        places_(budget, fixed_size_ != 0 ? 0 : largest) {}

  [[nodiscard]] std::uint64_t size() const noexcept { return size_.load(std::memory_order_relaxed); }
  [[nodiscard]] double mean_bytes() const noexcept {
    if (fixed_size_ != 0) return static_cast<double>(fixed_size_);
    return sizeof(Place) +
           static_cast<double>(end_.load(std::memory_order_relaxed)) / static_cast<double>(size() + 1);
  }
  [[nodiscard]] std::size_t resident() const noexcept { return bytes_.resident() + places_.resident(); }

  [[nodiscard]] StateView at(StateId id) const noexcept {
    if (fixed_size_ != 0) return {bytes_.data() + id * fixed_size_, fixed_size_};
    const Place place = places_.data<Place>()[id];
    const std::byte* start = bytes_.data() + (place >> size_bits);
    auto size = static_cast<std::uint32_t>(place & long_size);
    if (size == long_size) [[unlikely]]
      std::memcpy(&size, start - sizeof size, sizeof size);
    return {start, size};
  }
  std::span<const StateView> read(std::span<const StateId> ids, std::vector<StateView>& states) const {
    if (states.size() < ids.size()) states.resize(ids.size());
    for (std::size_t i = 0; i < ids.size(); ++i) states[i] = at(ids[i]);
    return {states.data(), ids.size()};
  }
  [[nodiscard]] bool holds(StateId id, const Candidate& key) const noexcept {
    const StateView state = at(id);
    return state.size() == key.size && std::memcmp(state.data(), key.bytes, key.size) == 0;
  }
  [[nodiscard]] static std::uint64_t hash(const Candidate& key) noexcept { return within_rank(key.hash); }
  [[nodiscard]] std::uint64_t hash_at(StateId id) const noexcept { return within_rank(hasher_(at(id))); }

  void prefetch_place(StateId id) const noexcept {
    if (fixed_size_ != 0) return prefetch_state(id);
    __builtin_prefetch(places_.data<Place>() + id);
  }
  void prefetch_key(StateId id) const noexcept {
    if (fixed_size_ == 0) prefetch_state(id);
  }

  [[nodiscard]] bool reserve(std::uint64_t count) {
    return fixed_size_ != 0 ? bytes_.grow_to(count * fixed_size_ + Candidate::slack)
                            : places_.grow_to(count * sizeof(Place));
  }

  /// Returns the first new id, or no_state if memory ran out. The ids must have been reserved.
  StateId append(std::span<const Candidate> batch, std::span<const std::uint16_t> picks) {
    if (fixed_size_ == 0) return append_varying(batch, picks);
    const StateId first = size_.fetch_add(picks.size(), std::memory_order_relaxed);
    std::byte* to = bytes_.data() + first * fixed_size_;
    for (const std::size_t i : picks) {
      std::memcpy(to, batch[i].bytes, fixed_size_);
      to += fixed_size_;
    }
    return first;
  }

  /// Moves the states below `id` to disk. All of them must have been appended before any other.
  void spill(StateId id) {
    if (id == 0) return;
    bytes_.spill(static_cast<std::size_t>(at(id - 1).data() - bytes_.data()));
    places_.spill(id * sizeof(Place));
  }

 private:
  using Place = std::uint64_t;
  static constexpr unsigned size_bits = 20;
  /// In place of the size of a state that is this long or longer. The size then precedes the bytes.
  static constexpr std::uint32_t long_size = (1U << size_bits) - 1;

  static std::uint64_t within_rank(std::uint64_t hash) noexcept { return std::rotl(hash, 20); }
  static std::size_t prefix(std::uint32_t size) noexcept { return size >= long_size ? sizeof size : 0; }

  void prefetch_state(StateId id) const noexcept {
    const StateView state = at(id);
    __builtin_prefetch(state.data());
    __builtin_prefetch(state.data() + state.size() / 2);
    __builtin_prefetch(state.data() + state.size() - 1);
  }

  StateId append_varying(std::span<const Candidate> batch, std::span<const std::uint16_t> picks) {
    std::size_t total = 0;
    for (const std::size_t i : picks) total += prefix(batch[i].size) + batch[i].size;
    std::size_t offset = end_.load(std::memory_order_relaxed);
    do {
      if (!bytes_.grow_to(offset + total + Candidate::slack)) return no_state;
    } while (!end_.compare_exchange_weak(offset, offset + total, std::memory_order_relaxed));

    const StateId first = size_.fetch_add(picks.size(), std::memory_order_relaxed);
    std::byte* const bytes = bytes_.data();
    Place* place = places_.data<Place>() + first;
    for (const std::size_t i : picks) {
      const std::uint32_t size = batch[i].size;
      if (prefix(size) != 0) [[unlikely]] {
        std::memcpy(bytes + offset, &size, sizeof size);
        offset += sizeof size;
      }
      std::memcpy(bytes + offset, batch[i].bytes, size);
      *place++ = offset << size_bits | std::min(size, long_size);
      offset += size;
    }
    return first;
  }

  const std::size_t fixed_size_;
  const StateHasher hasher_;
  Region bytes_;
  Region places_;
  alignas(64) std::atomic<std::uint64_t> size_ = 0;
  std::atomic<std::size_t> end_ = 0;
};

}  // namespace trawl::engine
