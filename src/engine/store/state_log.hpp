#pragma once

#include <algorithm>
#include <atomic>

#include <cstring>
#include <span>
#include <vector>

#include "base/prefetch.hpp"
#include "engine/common/hash.hpp"
#include "engine/store/store.hpp"

namespace trawl::engine {

/// States back to back, as the log of a NumberingTable. Sizes may vary, but in most models seldom do. So each
/// *group* of consecutive states has one word: the offset and size of its first state if all have that size,
/// and otherwise the offset of a table with such a word per state. The groups' words are few enough to stay
/// in the cache.
class StateLog {
 public:
  using Key = Candidate;
  struct Stored {
    const std::byte* bytes;
    std::size_t size;
  };

  /// `largest` bounds the bytes, spilled ones included.
  StateLog(MemoryBudget& budget, const StoreOptions& options, std::size_t largest)
      : hasher_(options.hash_bits), bytes_(budget, largest), groups_(budget, largest / 8) {}

  [[nodiscard]] std::uint64_t size() const noexcept { return size_.load(std::memory_order_relaxed); }
  [[nodiscard]] double mean_bytes() const noexcept {
    return static_cast<double>(end_) / static_cast<double>(size() + 1);
  }
  [[nodiscard]] std::size_t resident() const noexcept { return bytes_.resident(); }

  [[nodiscard]] StateView at(StateId id) const noexcept {
    const Location group = group_of(id);
    if (size_in(group) != special)
      return {start_of(group) + id % group_size * size_in(group), size_in(group)};
    const Location place = table_of(group)[id % group_size];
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
  [[nodiscard]] std::uint64_t hash(const Candidate& key) const noexcept {
    return within_rank(key.hash != 0 ? key.hash : hasher_(key.view()));
  }
  [[nodiscard]] std::uint64_t hash_at(StateId id) const noexcept { return within_rank(hasher_(at(id))); }

  /// Where a state lies. It is on its way to the cache.
  [[nodiscard, gnu::always_inline]] Stored fetch(StateId id) const noexcept {
    const StateView state = at(id);
    prefetch_line(state.data());
    if (state.size() > 64) {
      for (std::size_t at = 64; at < std::min<std::size_t>(state.size(), 320); at += 64)
        prefetch_line(state.data() + at);
    }
    prefetch_line(state.data() + state.size() - 1);
    return {state.data(), state.size()};
  }
  [[nodiscard]] static bool same(Stored stored, const Candidate& key) noexcept {
    return stored.size == key.size && same_bytes(stored.bytes, key.bytes, key.size);
  }

  [[nodiscard]] bool reserve(std::uint64_t count) {
    return groups_.grow_to((count / group_size + 1) * sizeof(Location));
  }
  /// Returns the first new id, or no_state if memory ran out. The ids must have been reserved.
  StateId append(std::span<const Candidate> batch, std::span<const std::uint16_t> picks);
  /// Moves most of the states below `id` to disk. Only while no other thread uses the log.
  void spill(StateId id, SpillFile& file);

 private:
  /// An offset in the log, and in the low bits a size.
  using Location = std::uint64_t;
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

  static std::uint32_t size_in(Location place) noexcept { return place & special; }
  /// The bits that differ in the two words which lie `inset` bytes from either end.
  template <class Word>
  static Word differences(const std::byte* a, const std::byte* b, std::size_t size,
                          std::size_t inset = 0) noexcept {
    const auto difference = [&](std::size_t at) {
      Word x{};
      Word y{};
      std::memcpy(&x, a + at, sizeof x);
      std::memcpy(&y, b + at, sizeof y);
      return x ^ y;
    };
    return difference(inset) | difference(size - inset - sizeof(Word));
  }
  /// Most states are a few words long, and for those a call costs more than the comparison. It reads nothing
  /// past the end, where another thread may be writing.
  static bool same_bytes(const std::byte* a, const std::byte* b, std::size_t size) noexcept {
    using Lanes = std::uint64_t __attribute__((vector_size(16)));
    if (size < 4 || size > 4 * sizeof(Lanes)) return std::memcmp(a, b, size) == 0;
    if (size < 8) return differences<std::uint32_t>(a, b, size) == 0;
    if (size < sizeof(Lanes)) return differences<std::uint64_t>(a, b, size) == 0;
    auto all = differences<Lanes>(a, b, size);
    if (size > 2 * sizeof(Lanes)) all |= differences<Lanes>(a, b, size, sizeof(Lanes));
    return (all[0] | all[1]) == 0;
  }
  [[nodiscard]] std::atomic<Location>& word_of(StateId id) const noexcept {
    return groups_.data<std::atomic<Location>>()[id / group_size];
  }
  /// Acquire, for a group that has just been given a table. Its old word stays right for its old states.
  [[nodiscard]] Location group_of(StateId id) const noexcept {
    return word_of(id).load(std::memory_order_acquire);
  }
  [[nodiscard]] std::byte* start_of(Location place) const noexcept {
    return bytes_.data() + (place >> size_bits);
  }
  [[nodiscard]] Location* table_of(Location group) const noexcept {
    return reinterpret_cast<Location*>(start_of(group));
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
