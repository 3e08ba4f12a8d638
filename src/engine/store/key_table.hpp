// A concurrent set that numbers its keys. The keys lie in a log, in order of arrival, and an index with
// linear probing holds a word per key: some bits of its hash, the tag, and its number.
//
// A batch is inserted in stages, each of which prefetches for the next. A thread claims an empty slot by
// compare-and-swap, as "pending"; then it appends all of the batch's new keys to the log at once, and writes
// their numbers into the slots. So numbers have no gaps, and threads meet at the log once per batch. A thread
// waits only for a pending slot with its own tag, and only when it has none pending itself.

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

#include "engine/store/gate.hpp"
#include "engine/store/hash.hpp"
#include "engine/store/store.hpp"

namespace trawl::engine {

/// Indices into a batch.
struct Picks {
  std::array<std::uint16_t, largest_batch> indices;
  std::size_t count = 0;

  void add(std::size_t index) noexcept { indices[count++] = static_cast<std::uint16_t>(index); }
  [[nodiscard]] std::span<const std::uint16_t> all() const noexcept { return {indices.data(), count}; }
};

/// `Slot` is a 32- or 64-bit word. `Log` is a StateLog or a KeyLog.
template <class Slot, class Log>
class KeyTable {
 public:
  using Key = typename Log::Key;

  template <class... LogArguments>
  KeyTable(MemoryBudget& budget, unsigned threads, LogArguments&&... arguments)
      : budget_(budget), headroom_(threads * largest_batch), gate_(threads), log_(budget, arguments...) {}

  [[nodiscard]] const Log& log() const noexcept { return log_; }

  /// As Store::Session::insert(). `added` receives the keys that were new.
  [[nodiscard]] bool insert(unsigned thread, std::span<const Key> batch, StateId* ids, Picks& added) {
    added.count = 0;
    if (batch.empty()) return true;
    for (;;) {
      {
        const Gate::Passage passage(gate_, thread);
        // Every thread inside saw room for a batch from each thread, so the index cannot overflow.
        const std::uint64_t bound = log_.size() + headroom_;
        if (bound <= limit_) return log_.reserve(bound) && insert_inside(batch, ids, added);
      }
      bool full = false;
      gate_.alone([&] { full = log_.size() + headroom_ > limit_ && !grow(); });
      if (full) return false;
    }
  }

  /// As Store::Session::find().
  void find(std::span<const Key> batch, StateId* ids) const {
    std::fill_n(ids, batch.size(), no_state);
    if (!memory_ || batch.empty()) return;
    const Index index = index_;
    std::array<Slot, largest_batch> tags;
    Picks matched;
    Picks open;
    survey(index, batch, ids, tags.data(), matched, open);
    for (const std::size_t i : open.all()) {
      const Slot held = index.skip_others(ids[i], tags[i]);
      ids[i] = held == empty ? no_state : index.id_in(held);
      if (held != empty) matched.add(i);
    }
    log_.compare(batch, matched.all(), ids, [&](std::size_t i) {
      const std::uint64_t hash = log_.hash(batch[i]);
      ids[i] = no_state;
      for (std::uint64_t at = index.home(hash);; at = index.next(at)) {
        const Slot held = index.skip_others(at, index.tag(hash));
        if (held == empty) return;
        if (log_.holds(index.id_in(held), batch[i])) return void(ids[i] = index.id_in(held));
      }
    });
  }

 private:
  static constexpr bool wide = sizeof(Slot) == 8;
  static constexpr Slot empty = 0;
  static constexpr double roomy_load = wide ? 0.625 : 0.8;
  static constexpr double fullest_load = 0.9;
  /// Up to this many slots, a wide slot's tag is all that its place depends on. A larger index is then filled
  /// from the smaller one in one sweep, with no look at the keys.
  static constexpr std::uint64_t largest_ordered = wide ? std::uint64_t{1} << 30 : 0;
  static constexpr std::uint64_t largest_index =
      wide ? std::uint64_t{1} << 44 : std::numeric_limits<Slot>::max();
  /// Most probes end within this many slots.
  static constexpr unsigned window = wide ? 4 : 6;
  static constexpr std::uint64_t part_size = 1 << 16;

  /// Copied into locals by its users, since the compiler must assume that any atomic access changes members.
  struct Index {
    std::atomic<Slot>* slots = nullptr;
    std::uint64_t capacity = 0;
    Slot id_mask = 0;  ///< these bits hold the id plus one, or pending() or void_slot()
    bool ordered = false;

    [[nodiscard]] std::uint64_t home(std::uint64_t hash) const noexcept {
      return scale(ordered ? hash & ~std::uint64_t{id_mask} : hash, capacity - window);
    }
    [[nodiscard]] Slot tag(std::uint64_t hash) const noexcept {
      return static_cast<Slot>(wide && !ordered ? std::rotl(hash, 32) : hash) & ~id_mask;
    }
    [[nodiscard]] std::uint64_t next(std::uint64_t at) const noexcept {
      return at + 1 == capacity ? 0 : at + 1;
    }
    [[nodiscard]] Slot pending(Slot its_tag) const noexcept { return its_tag | id_mask; }
    /// A claim for which the log had no room. It cannot be emptied again, as probes have gone past it.
    [[nodiscard]] Slot void_slot(Slot its_tag) const noexcept { return its_tag | (id_mask - 1); }
    [[nodiscard]] StateId id_in(Slot held) const noexcept { return (held & id_mask) - 1; }

    /// Of a slot's content without its tag; false if a tag is left.
    [[nodiscard]] bool has_id(Slot bare) const noexcept { return static_cast<Slot>(bare - 1) < id_mask - 2; }

    /// As skip_others() from a home, without a branch, but stopping at the window's last slot. A slot never
    /// changes its tag, so relaxed loads cannot make it skip too far.
    [[nodiscard]] std::uint64_t skip_window(std::uint64_t at, Slot its_tag) const noexcept {
      std::uint64_t skipping = 1;
      std::uint64_t skipped = 0;
#pragma GCC unroll 8
      for (unsigned k = 0; k + 1 < window; ++k) {
        const Slot held = slots[at + k].load(std::memory_order_relaxed);
        skipping &= static_cast<std::uint64_t>(held != empty) &
                    static_cast<std::uint64_t>((held ^ its_tag) > id_mask);
        skipped += skipping;
      }
      return at + skipped;
    }

    /// Moves on to a slot that is empty or may hold a key with this tag, and returns its content. Acquire,
    /// so that the key behind an id is visible.
    Slot skip_others(std::uint64_t& at, Slot its_tag) const noexcept {
      for (;; at = next(at)) {
        const Slot held = slots[at].load(std::memory_order_acquire);
        if (held == empty || ((held ^ its_tag) <= id_mask && held != void_slot(its_tag))) return held;
      }
    }
    /// As skip_others(), but an empty slot is ours on return. A claim publishes nothing, so it is relaxed.
    Slot claim(std::uint64_t& at, Slot its_tag) const noexcept {
      for (;;) {
        Slot held = skip_others(at, its_tag);
        if (held != empty) return held;
        if (slots[at].compare_exchange_strong(held, pending(its_tag), std::memory_order_relaxed))
          return empty;
      }
    }
    /// For rebuilding, which the gate orders before any other use.
    void put(std::uint64_t at, Slot content) const noexcept {
      for (;; at = next(at)) {
        Slot held = slots[at].load(std::memory_order_relaxed);
        if (held == empty && slots[at].compare_exchange_strong(held, content, std::memory_order_relaxed))
          return;
      }
    }
  };

  /// Sorts a batch by a first look at the index. A `matched` key may be the one at `ids[i]`; for an `open`
  /// one, `ids[i]` is the slot at which to probe on. Which is which is a toss-up, so no branch depends on it.
  void survey(const Index& index, std::span<const Key> batch, StateId* ids, Slot* tags, Picks& matched,
              Picks& open) const {
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const std::uint64_t hash = log_.hash(batch[i]);
      ids[i] = index.home(hash);
      tags[i] = index.tag(hash);
    }
    // A prefetch that misses the TLB holds up what follows it. Only in a bare loop do many of them overlap.
    for (std::size_t i = 0; i < batch.size(); ++i) __builtin_prefetch(index.slots + ids[i]);
    for (std::size_t i = 0; i < batch.size(); ++i) __builtin_prefetch(index.slots + ids[i] + window - 1);

    std::size_t matches = 0;
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const Slot tag = tags[i];
      const std::uint64_t at = index.skip_window(ids[i], tag);
      const Slot held = index.slots[at].load(std::memory_order_acquire);
      const std::uint64_t match = index.has_id(held ^ tag) ? 1 : 0;
      ids[i] = at ^ ((at ^ index.id_in(held)) & -match);
      matched.indices[matches] = open.indices[i - matches] = static_cast<std::uint16_t>(i);
      matches += match;
    }
    matched.count = matches;
    open.count = batch.size() - matches;
  }

  bool insert_inside(std::span<const Key> batch, StateId* ids, Picks& added) {
    const Index index = index_;
    std::array<Slot, largest_batch> tags;
    Picks matched;
    Picks open;
    survey(index, batch, ids, tags.data(), matched, open);
    Picks raced;
    for (const std::size_t i : open.all()) {
      std::uint64_t at = ids[i];
      const Slot held = index.claim(at, tags[i]);
      ids[i] = at;
      (held == empty ? added : raced).add(i);
    }
    if (!publish(index, batch, added.all(), ids)) return false;

    // Most of these slots were claimed for an equal key of this very batch, and have their ids by now.
    Picks unsettled;
    for (const std::size_t i : raced.all()) {
      const Slot held = index.slots[ids[i]].load(std::memory_order_acquire);
      ids[i] = index.id_in(held);
      (index.has_id(held ^ tags[i]) ? matched : unsettled).add(i);
    }
    log_.compare(batch, matched.all(), ids, [&](std::size_t i) { unsettled.add(i); });
    return std::ranges::all_of(unsettled.all(),
                               [&](auto i) { return insert_one(index, batch, i, ids, added); });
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
                  Picks& added) {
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
      } else if (log_.holds(index.id_in(held), batch[i])) {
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
    const std::uint64_t chosen = std::min(
        {wanted, static_cast<std::uint64_t>(useful), Region::largest_within(spendable) / sizeof(Slot)});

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
    Index index{.slots = memory->template data<std::atomic<Slot>>(),
                .capacity = capacity,
                .ordered = capacity <= largest_ordered};
    index.id_mask = static_cast<Slot>(index.ordered ? 0xFFFF'FFFF : std::bit_ceil(capacity) - 1);

    if (index.ordered && memory->grow_to(bytes)) {
      gate_.share((index_.capacity + part_size - 1) / part_size, [&](auto part) { move_slots(index, part); });
    } else {
      // The old index goes first, so that the two need not fit side by side.
      memory_.reset();
      index_ = {};
      limit_ = 0;
      if (!memory->grow_to(bytes)) return false;
      gate_.share((log_.size() + part_size - 1) / part_size, [&](auto part) { index_keys(index, part); });
    }
    memory_ = std::move(memory);
    index_ = index;
    return true;
  }

  void move_slots(const Index to, std::uint64_t part) const {
    const Index from = index_;
    const std::uint64_t end = std::min(from.capacity, (part + 1) * part_size);
    std::array<Slot, largest_batch> taken;
    for (std::uint64_t at = part * part_size; at < end;) {
      // Whether a slot is taken is a toss-up, so no branch depends on it.
      std::size_t count = 0;
      for (const std::uint64_t stop = std::min(end, at + taken.size()); at < stop; ++at) {
        taken[count] = from.slots[at].load(std::memory_order_relaxed);
        count += from.has_id(taken[count] & from.id_mask) ? 1 : 0;
      }
      for (std::size_t i = 0; i < count; ++i) to.put(to.home(taken[i]), taken[i]);
    }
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
      for (std::size_t i = 0; i < count; ++i) __builtin_prefetch(index.slots + homes[i]);
      for (std::size_t i = 0; i < count; ++i) index.put(homes[i], contents[i]);
    }
  }

  MemoryBudget& budget_;
  const std::uint64_t headroom_;
  // These three change only behind the closed gate.
  std::unique_ptr<Region> memory_;
  Index index_;
  std::uint64_t limit_ = 0;
  Gate gate_;
  Log log_;
};

}  // namespace trawl::engine
