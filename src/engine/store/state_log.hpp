#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <span>
#include <vector>

#include "engine/store/hash.hpp"
#include "engine/store/store.hpp"

namespace trawl::engine {

/// States back to back, as the log of a KeyTable. Sizes may vary, but in most models seldom do. So each
/// *group* of consecutive states has one word: the offset and size of its first state if all have that size,
/// and otherwise the offset of a table with such a word per state. The groups' words are few enough to stay
/// in the cache.
class StateLog {
 public:
  using Key = Candidate;

  /// `largest` bounds the bytes, spilled ones included.
  StateLog(MemoryBudget& budget, const StoreOptions& options, std::size_t largest)
      : hasher_(options.hash_bits), bytes_(budget, largest), groups_(budget, largest / 8) {}

  [[nodiscard]] std::uint64_t size() const noexcept { return size_.load(std::memory_order_relaxed); }
  [[nodiscard]] double mean_bytes() const noexcept {
    return static_cast<double>(end_) / static_cast<double>(size() + 1);
  }
  [[nodiscard]] std::size_t resident() const noexcept { return bytes_.resident(); }

  [[nodiscard]] StateView at(StateId id) const noexcept {
    const Place group = group_of(id);
    if (size_in(group) != special)
      return {start_of(group) + id % group_size * size_in(group), size_in(group)};
    const Place place = table_of(group)[id % group_size];
    std::uint32_t size = size_in(place);
    if (size == special) [[unlikely]] {
      std::memcpy(&size, start_of(place) - sizeof size, sizeof size);
    }
    return {start_of(place), size};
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
  [[nodiscard]] std::uint64_t hash(const Candidate& key) const noexcept {
    return within_rank(key.hash != 0 ? key.hash : hasher_(key.view()));
  }
  [[nodiscard]] std::uint64_t hash_at(StateId id) const noexcept { return within_rank(hasher_(at(id))); }

  /// Calls `differs(i)` for each picked state that is not the one at `ids[i]`.
  template <class Differs>
  void compare(std::span<const Candidate> batch, std::span<const std::uint16_t> picks, const StateId* ids,
               Differs differs) const {
    for (const std::size_t i : picks) {
      if (const Place group = group_of(ids[i]); size_in(group) == special)
        __builtin_prefetch(table_of(group) + ids[i] % group_size);
    }
    struct Stored {
      const std::byte* bytes;
      std::size_t size;
    };
    std::array<Stored, largest_batch> stored;
    for (std::size_t k = 0; k < picks.size(); ++k) {
      const StateView state = at(ids[picks[k]]);
      stored[k] = {state.data(), state.size()};
    }
    for (const Stored& state : std::span(stored.data(), picks.size())) {
      __builtin_prefetch(state.bytes);
      __builtin_prefetch(state.bytes + state.size / 2);
      __builtin_prefetch(state.bytes + state.size - 1);
    }
    for (std::size_t k = 0; k < picks.size(); ++k) {
      const Candidate& key = batch[picks[k]];
      if (stored[k].size != key.size || std::memcmp(stored[k].bytes, key.bytes, key.size) != 0)
        differs(picks[k]);
    }
  }

  [[nodiscard]] bool reserve(std::uint64_t count) {
    return groups_.grow_to((count / group_size + 1) * sizeof(Place));
  }
  /// Returns the first new id, or no_state if memory ran out. The ids must have been reserved.
  StateId append(std::span<const Candidate> batch, std::span<const std::uint16_t> picks);
  /// Moves most of the states below `id` to disk. Only while no other thread uses the log.
  void spill(StateId id);

 private:
  /// An offset in the log, and in the low bits a size.
  using Place = std::uint64_t;
  static constexpr unsigned size_bits = 20;
  /// As a group's size: it has a table. As a state's: it is this long or longer, and its size precedes it.
  static constexpr std::uint32_t special = (1U << size_bits) - 1;
  static constexpr std::uint64_t group_size = 64;

  struct Room {
    StateId first;
    std::size_t offset;
    StateId tabled_until;  ///< the states below it need their places written to tables
  };
  [[nodiscard]] Room take_room(std::size_t count, std::size_t bytes, std::uint32_t common_size);

  static std::uint64_t within_rank(std::uint64_t hash) noexcept { return std::rotl(hash, 20); }
  static std::uint32_t size_in(Place place) noexcept { return place & special; }
  [[nodiscard]] std::atomic<Place>& word_of(StateId id) const noexcept {
    return groups_.data<std::atomic<Place>>()[id / group_size];
  }
  /// Acquire, for a group that has just been given a table. Its old word stays right for its old states.
  [[nodiscard]] Place group_of(StateId id) const noexcept {
    return word_of(id).load(std::memory_order_acquire);
  }
  [[nodiscard]] std::byte* start_of(Place place) const noexcept {
    return bytes_.data() + (place >> size_bits);
  }
  [[nodiscard]] Place* table_of(Place group) const noexcept {
    return reinterpret_cast<Place*>(start_of(group));
  }

  const StateHasher hasher_;
  Region bytes_;
  Region groups_;
  /// Held while room is handed out, once per batch; states are copied outside it.
  alignas(64) std::atomic_flag busy_;
  std::atomic<std::uint64_t> size_ = 0;
  std::size_t end_ = 0;
};

}  // namespace trawl::engine
