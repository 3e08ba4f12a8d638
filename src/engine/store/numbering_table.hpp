// A concurrent set that numbers its keys. The keys lie in a log, in order of arrival, and an index with
// linear probing holds a word per key: some bits of its hash, the tag, and its number.
//
// A batch is inserted in stages, each of which prefetches for the next. A thread claims an empty slot by
// compare-and-swap, as "pending"; then it appends all of the batch's new keys to the log at once, and writes
// their numbers into the slots. So numbers have no gaps, and threads meet at the log once per batch. A thread
// waits only for a pending slot with its own tag, and only when it has none pending itself. A table for
// one thread skips the claims.

#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <thread>

#include "base/prefetch.hpp"
#include "engine/common/hash.hpp"
#include "engine/store/resize_lock.hpp"
#include "engine/store/slot_index.hpp"
#include "engine/store/store.hpp"

namespace trawl::engine {

/// Indices into a batch.
struct BatchIndices {
  std::array<std::uint16_t, largest_batch> indices;
  std::size_t count = 0;

  void add(std::size_t index) noexcept { indices[count++] = static_cast<std::uint16_t>(index); }
  [[nodiscard]] std::span<const std::uint16_t> all() const noexcept { return {indices.data(), count}; }
};

/// `Slot` is a 32- or 64-bit word. `Log` is a StateLog or a EntryLog.
template <class Slot, class Log>
class NumberingTable {
 public:
  using Key = typename Log::Key;

  template <class... LogArguments>
  NumberingTable(MemoryBudget& budget, unsigned threads, LogArguments&&... arguments)
      : budget_(budget),
        headroom_(threads * largest_batch),
        shared_(threads > 1),
        resize_lock_(threads),
        log_(budget, arguments...) {}

  [[nodiscard]] const Log& log() const noexcept { return log_; }

  /// As Store::Handle::insert(). `added` receives the keys that were new.
  [[nodiscard]] bool insert(unsigned thread, std::span<const Key> batch, StateId* ids, BatchIndices& added,
                            PrefetchHint* prefetch_hint = nullptr) {
    added.count = 0;
    if (batch.empty()) return true;
    for (;;) {
      {
        const ResizeLock::Shared passage(resize_lock_, thread);
        if (prefetch_hint != nullptr) *prefetch_hint = this->prefetch_hint();
        // Every thread inside saw room for a batch from each thread, so the index cannot overflow.
        const std::uint64_t bound = log_.size() + headroom_;
        if (bound <= limit_) {
          return log_.reserve(bound) &&
                 (shared_ ? insert_shared(batch, ids, added) : insert_alone(batch, ids, added));
        }
      }
      bool full = false;
      resize_lock_.alone([&] { full = log_.size() + headroom_ > limit_ && !grow(); });
      if (full) return false;
    }
  }

  /// Not while other threads insert.
  [[nodiscard]] PrefetchHint prefetch_hint() const noexcept {
    return {index_.slots, index_.capacity / Index::line};
  }

  /// As Store::Handle::find().
  void find(std::span<const Key> batch, StateId* ids) const {
    std::fill_n(ids, batch.size(), no_state);
    if (!memory_ || log_.size() == 0) return;
    const Index index = index_;
    std::array<Slot, largest_batch> tags;
    BatchIndices matched;
    BatchIndices open;
    survey(index, batch, ids, tags.data(), matched, open);
    for (const std::size_t i : open.all()) {
      if (index.skip_others(ids[i], tags[i]) != empty) {
        matched.add(i);
      } else {
        ids[i] = no_state;
      }
    }
    Locations places;
    locate(index, matched, 0, ids, places);
    for (std::size_t k = 0; k < matched.count; ++k) {
      const std::size_t i = matched.indices[k];
      if (!Log::same(places[k], batch[i])) ids[i] = find_one(index, batch[i]);
    }
  }

 private:
  using Index = SlotIndex<Slot>;
  static constexpr bool wide = Index::wide;
  static constexpr Slot empty = Index::empty;
  static constexpr double roomy_load = wide ? 0.7 : 0.8;
  static constexpr double fullest_load = 0.9;
  static constexpr std::uint64_t largest_index =
      wide ? std::uint64_t{1} << 44 : std::numeric_limits<Slot>::max();

  static constexpr std::size_t prefetch_distance = 32;
  /// A huge page of wide slots.
  static constexpr std::uint64_t part_size = 1 << 18;

  void hash_all(const Index index, std::span<const Key> batch, std::uint64_t* homes, Slot* tags) const {
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const std::uint64_t hash = log_.hash(batch[i]);
      homes[i] = index.home(hash);
      tags[i] = index.tag(hash);
    }
  }

  /// Sorts a batch by a first look at the index, which stops at the slot `ids[i]`. For a `matched` key that
  /// holds an id with its tag. Which keys match is a toss-up, so no branch depends on it.
  void survey(const Index index, std::span<const Key> batch, StateId* ids, Slot* tags, BatchIndices& matched,
              BatchIndices& open) const {
    hash_all(index, batch, ids, tags);
    const std::size_t ahead = std::min(batch.size(), prefetch_distance);
    for (std::size_t i = 0; i < ahead; ++i) prefetch_line(index.slots + ids[i]);
    // Apart, the loops are short enough for the processor to overlap many of their turns.
    std::size_t done = 0;
    for (; done + ahead < batch.size(); ++done) {
      prefetch_line(index.slots + ids[done + ahead]);
      ids[done] = index.skip_in_line(ids[done], tags[done]);
    }
    for (; done < batch.size(); ++done) ids[done] = index.skip_in_line(ids[done], tags[done]);

    std::size_t matches = 0;
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const Slot held = index.slots[ids[i]].load(std::memory_order_acquire);
      matched.indices[matches] = open.indices[i - matches] = static_cast<std::uint16_t>(i);
      matches += index.has_id(held ^ tags[i]) ? 1 : 0;
    }
    matched.count = matches;
    open.count = batch.size() - matches;
    // The next line, where this one is full of other keys.
    for (const std::size_t i : open.all()) prefetch_line(index.slots + ids[i] + 1);
  }

  using Locations = std::array<typename Log::Stored, largest_batch>;

  /// Turns the slots of the matched keys from the `first` on into ids, and starts to fetch what they name.
  void locate(const Index index, const BatchIndices& matched, std::size_t first, StateId* ids,
              Locations& places) const {
    for (std::size_t k = first, end = matched.count; k < end; ++k) {
      StateId& id = ids[matched.indices[k]];
      id = index.id_in(index.slots[id].load(std::memory_order_acquire));
      places[k] = log_.fetch(id);
    }
  }

  [[nodiscard]] StateId find_one(const Index& index, const Key& key) const {
    const std::uint64_t hash = log_.hash(key);
    for (std::uint64_t at = index.home(hash);; at = index.next(at)) {
      const Slot held = index.skip_others(at, index.tag(hash));
      if (held == empty) return no_state;
      if (Log::same(log_.fetch(index.id_in(held)), key)) return index.id_in(held);
    }
  }

  bool insert_shared(std::span<const Key> batch, StateId* ids, BatchIndices& added) {
    const Index index = index_;
    std::array<Slot, largest_batch> tags;
    BatchIndices matched;
    BatchIndices open;
    survey(index, batch, ids, tags.data(), matched, open);
    Locations places;
    locate(index, matched, 0, ids, places);
    const std::size_t located = matched.count;
    BatchIndices raced;
    for (const std::size_t i : open.all()) {
      std::uint64_t at = ids[i];
      const Slot held = index.claim(at, tags[i]);
      ids[i] = at;
      (held == empty ? added : raced).add(i);
    }
    if (!publish(index, batch, added.all(), ids)) return false;

    // Most of these slots were claimed for an equal key of this very batch, and have their ids by now.
    BatchIndices unsettled;
    for (const std::size_t i : raced.all()) {
      const Slot held = index.slots[ids[i]].load(std::memory_order_acquire);
      (index.has_id(held ^ tags[i]) ? matched : unsettled).add(i);
    }
    locate(index, matched, located, ids, places);
    for (std::size_t k = 0, end = matched.count; k < end; ++k) {
      if (!Log::same(places[k], batch[matched.indices[k]])) unsettled.add(matched.indices[k]);
    }
    return std::ranges::all_of(unsettled.all(),
                               [&](auto i) { return insert_one(index, batch, i, ids, added); });
  }

  /// With no other thread, a key gets its id at once, so one look at the index settles it.
  bool insert_alone(std::span<const Key> batch, StateId* ids, BatchIndices& added) {
    const Index index = index_;
    std::array<Slot, largest_batch> tags;
    std::array<std::uint64_t, largest_batch + prefetch_distance> slots;
    hash_all(index, batch, slots.data(), tags.data());
    std::fill_n(slots.data() + batch.size(), prefetch_distance, 0);
    for (std::size_t i = 0; i < prefetch_distance; ++i) prefetch_line(index.slots + slots[i]);

    BatchIndices matched;
    BatchIndices crowded;
    const StateId first = log_.size();
    std::size_t fresh = 0;
    std::size_t known = 0;
    const auto settle = [&](std::size_t i, std::uint64_t at, Slot held) {
      // Whether a key is new is a toss-up, so no branch depends on it.
      const std::size_t is_new = held == empty ? 1 : 0;
      held |= (tags[i] | static_cast<Slot>(first + fresh + 1)) & (Slot{0} - static_cast<Slot>(is_new));
      index.slots[at].store(held, std::memory_order_relaxed);
      slots[i] = at;
      ids[i] = index.id_in(held);
      added.indices[fresh] = matched.indices[known] = static_cast<std::uint16_t>(i);
      fresh += is_new;
      known += 1 - is_new;
    };
    for (std::size_t i = 0; i < batch.size(); ++i) {
      prefetch_line(index.slots + slots[i + prefetch_distance]);
      const std::uint64_t at = index.skip_in_line(slots[i], tags[i]);
      const Slot held = index.slots[at].load(std::memory_order_relaxed);
      // Empty, or an id with this tag.
      if (std::min<Slot>(held, held ^ tags[i]) < index.id_mask - 1) [[likely]] {
        settle(i, at, held);
      } else {
        prefetch_line(index.slots + at + 1);
        slots[i] = at;
        crowded.add(i);
      }
    }
    for (const std::size_t i : crowded.all()) {
      std::uint64_t at = slots[i];
      const Slot held = index.skip_others(at, tags[i]);
      settle(i, at, held);
    }
    added.count = fresh;
    if (log_.append(batch, added.all()) == no_state) {
      // Only keys of this batch have gone past these slots.
      for (const std::size_t i : added.all()) index.slots[slots[i]].store(empty, std::memory_order_relaxed);
      return false;
    }
    Locations places;
    for (std::size_t k = 0; k < known; ++k) places[k] = log_.fetch(ids[matched.indices[k]]);
    for (std::size_t k = 0; k < known; ++k) {
      const std::uint16_t i = matched.indices[k];
      if (!Log::same(places[k], batch[i]) && !insert_one(index, batch, i, ids, added)) return false;
    }
    return true;
  }

  /// Logs the keys whose claimed slots are in `ids`, and puts their ids there instead.
  bool publish(const Index& index, std::span<const Key> batch, std::span<const std::uint16_t> claimed,
               StateId* ids) {
    if (claimed.empty()) return true;
    const StateId first = log_.append(batch, claimed);
    StateId id = first;
    for (const std::size_t i : claimed) {
      std::atomic<Slot>& slot = index.slots[ids[i]];
      const Slot tag = slot.load(std::memory_order_relaxed) & ~index.id_mask;
      ids[i] = id++;
      // Release, so that whoever reads the id can read the key.
      slot.store(first == no_state ? index.void_slot(tag) : tag | static_cast<Slot>(id),
                 std::memory_order_release);
    }
    return first != no_state;
  }

  bool insert_one(const Index& index, std::span<const Key> batch, std::uint16_t i, StateId* ids,
                  BatchIndices& added) {
    const std::uint64_t hash = log_.hash(batch[i]);
    const Slot tag = index.tag(hash);
    for (std::uint64_t at = index.home(hash);;) {
      const Slot held = index.claim(at, tag);
      if (held == empty) {
        added.add(i);
        ids[i] = at;
        return publish(index, batch, {&i, 1}, ids);
      }
      if (held == index.pending(tag)) {
        std::this_thread::yield();
      } else if (Log::same(log_.fetch(index.id_in(held)), batch[i])) {
        ids[i] = index.id_in(held);
        return true;
      } else {
        at = index.next(at);
      }
    }
  }

  /// Raises the limit, by a larger index or a fuller one. False if neither is possible.
  bool grow() {
    const std::uint64_t needed = log_.size() + headroom_;
    const std::uint64_t capacity = index_.capacity;
    const std::uint64_t factor = capacity < (1 << 20) ? 4 : 2;
    const std::uint64_t wanted =
        std::min(largest_index, std::max(factor * capacity, std::bit_ceil(2 * needed)));
    // With more slots than this, the log could not afford the keys to fill them.
    const double key_bytes = log_.mean_bytes();
    const std::uint64_t spendable = budget_.left() + (memory_ ? memory_->size() : 0);
    const double useful = (static_cast<double>(spendable) + key_bytes * static_cast<double>(log_.size())) /
                          (key_bytes * fullest_load + sizeof(Slot));
    const std::uint64_t chosen = std::min({wanted, static_cast<std::uint64_t>(useful),
                                           Region::largest_within(spendable) / sizeof(Slot)}) /
                                 Index::line * Index::line;

    const bool can_fill = load(capacity, fullest_load) >= needed;
    const bool worth_it = chosen > capacity + capacity / (can_fill ? 8 : 64);
    if (worth_it && load(chosen, fullest_load) >= needed) {
      if (!rebuild(chosen)) return false;
      limit_ = std::max(needed, load(chosen, roomy_load));
    } else if (can_fill) {
      limit_ = load(capacity, fullest_load);
    }
    return limit_ >= needed;
  }

  static std::uint64_t load(std::uint64_t capacity, double share) {
    return static_cast<std::uint64_t>(static_cast<double>(capacity) * share);
  }

  bool rebuild(std::uint64_t capacity) {
    const std::size_t bytes = capacity * sizeof(Slot);
    auto memory = std::make_unique<Region>(budget_, bytes);
    const Index index(memory->template data<std::atomic<Slot>>(), capacity);
    if (index.ordered() && memory->grow_to(bytes)) {
      resize_lock_.share((index_.capacity + part_size - 1) / part_size,
                         [&](auto part) { move_slots(index, part); });
    } else {
      // The old index goes first, so that the two need not fit side by side.
      memory_.reset();
      index_ = {};
      limit_ = 0;
      if (!memory->grow_to(bytes)) return false;
      resize_lock_.share((log_.size() + part_size - 1) / part_size,
                         [&](auto part) { index_keys(index, part); });
    }
    memory_ = std::move(memory);
    index_ = index;
    return true;
  }

  void move_slots(const Index to, std::uint64_t part) const {
    const Index from = index_;
    const std::uint64_t end = std::min(from.capacity, (part + 1) * part_size);
    std::array<Slot, largest_batch> taken;
    // Homes come nearly in order, so these tell where the last few lines have room. All before a hint is
    // taken.
    std::array<std::uint64_t, 16> hints{};
    for (std::uint64_t at = part * part_size; at < end;) {
      // Whether a slot is taken is a toss-up, so no branch depends on it.
      std::size_t count = 0;
      for (const std::uint64_t stop = std::min(end, at + taken.size()); at < stop; ++at) {
        taken[count] = from.slots[at].load(std::memory_order_relaxed);
        count += from.has_id(taken[count] & from.id_mask) ? 1 : 0;
      }
      for (std::size_t i = 0; i < count; ++i) {
        const std::uint64_t home = to.home(taken[i]);
        std::uint64_t& hint = hints[home / Index::line % hints.size()];
        hint = to.next(to.put(hint - home < Index::line ? hint : home, taken[i], shared_));
      }
    }
    if (end == (part + 1) * part_size)
      memory_->discard(part * part_size * sizeof(Slot), part_size * sizeof(Slot));
  }

  void index_keys(const Index index, std::uint64_t part) const {
    const StateId end = std::min(log_.size(), (part + 1) * part_size);
    std::array<std::uint64_t, 128> homes;
    std::array<Slot, 128> contents;
    for (StateId first = part * part_size; first < end; first += homes.size()) {
      const std::size_t count = std::min<std::uint64_t>(homes.size(), end - first);
      for (std::size_t i = 0; i < count; ++i) {
        const std::uint64_t hash = log_.hash_at(first + i);
        homes[i] = index.home(hash);
        contents[i] = index.tag(hash) | static_cast<Slot>(first + i + 1);
      }
      for (std::size_t i = 0; i < count; ++i) prefetch_line(index.slots + homes[i]);
      for (std::size_t i = 0; i < count; ++i) {
        index.put(index.skip_in_line(homes[i], contents[i] & ~index.id_mask), contents[i], shared_);
      }
    }
  }

  MemoryBudget& budget_;
  const std::uint64_t headroom_;
  const bool shared_;
  // These three change only behind the closed gate.
  std::unique_ptr<Region> memory_;
  Index index_;
  std::uint64_t limit_ = 0;
  ResizeLock resize_lock_;
  Log log_;
};

}  // namespace trawl::engine
