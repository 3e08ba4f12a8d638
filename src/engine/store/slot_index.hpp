#pragma once

#include <atomic>
#include <bit>
#include <cstdint>

#include "engine/common/hash.hpp"
#include "engine/common/lanes.hpp"
#include "engine/common/state_id.hpp"

namespace trawl::engine {

/// The slots of a NumberingTable, of 32 or 64 bits. A probe starts at the beginning of a cache line, and
/// seldom leaves it. A slot is empty, or holds some bits of a hash, the *tag*, which then never change. Users
/// copy this view into a local, since the compiler must assume that any atomic access changes members.
template <class Slot>
struct SlotIndex {
  static constexpr bool wide = sizeof(Slot) == 8;
  static constexpr Slot empty = 0;
  static constexpr std::uint64_t line = 64 / sizeof(Slot);
  /// Up to this many slots, a wide slot's tag is all that its home depends on. A larger index is then filled
  /// from the smaller one in one round, with no look at the keys.
  static constexpr std::uint64_t largest_ordered = wide ? std::uint64_t{1} << 30 : 0;

  SlotIndex() = default;
  /// `count` is a multiple of `line`.
  SlotIndex(std::atomic<Slot>* memory, std::uint64_t count)
      : slots(memory),
        capacity(count),
        id_mask(static_cast<Slot>((std::bit_ceil(count) - 1) | (wide ? 0xFFFF'FFFF : 0))),
        home_mask(ordered() ? ~std::uint64_t{id_mask} : ~std::uint64_t{0}),
        tag_shift(wide && !ordered() ? 32 : 0) {}

  [[nodiscard]] bool ordered() const noexcept { return capacity <= largest_ordered; }
  [[nodiscard]] std::uint64_t home(std::uint64_t hash) const noexcept {
    return scale(hash & home_mask, capacity / line) * line;
  }
  [[nodiscard]] Slot tag(std::uint64_t hash) const noexcept {
    return static_cast<Slot>(hash << tag_shift) & ~id_mask;
  }
  [[nodiscard]] std::uint64_t next(std::uint64_t at) const noexcept {
    return at + 1 == capacity ? 0 : at + 1;
  }

  /// Claimed, for a key that is not in the log yet.
  [[nodiscard]] Slot pending(Slot its_tag) const noexcept { return its_tag | id_mask; }
  /// A claim for which the log had no room. It cannot be emptied again, as probes have gone past it.
  [[nodiscard]] Slot void_slot(Slot its_tag) const noexcept { return its_tag | (id_mask - 1); }
  [[nodiscard]] StateId id_in(Slot held) const noexcept { return (held & id_mask) - 1; }
  /// Of a slot's content without its tag; false if a tag is left.
  [[nodiscard]] bool has_id(Slot bare) const noexcept { return static_cast<Slot>(bare - 1) < id_mask - 2; }

  /// From a home, skips slots with other tags, but not the line's last, without a branch. It reads the line
  /// in vectors while other threads write to it. That is safe on every processor that reads an aligned 32-bit
  /// lane whole: another tag that it sees is there for good, and its callers look at the slot where it stops
  /// again.
  [[nodiscard]] __attribute__((no_sanitize("thread"))) std::uint64_t skip_in_line(
      std::uint64_t at, Slot its_tag) const noexcept {
    constexpr int high = 8 * sizeof(Slot) - 32;
    const auto* quarters = reinterpret_cast<const volatile Lanes*>(slots + at);
    const Lanes a = quarters[0];
    const Lanes b = quarters[1];
    const Lanes c = quarters[2];
    const Lanes d = quarters[3];
    const auto stops = [&](Lanes tops) {
      const Lanes tags = tops & static_cast<std::int32_t>(~id_mask >> high);
      return true_lanes((tags == static_cast<std::int32_t>(its_tag >> high)) | (tops == 0));
    };
    unsigned bits = 1U << (line - 1);
    if constexpr (wide) {
      static_assert(std::endian::native == std::endian::little);
      bits |= stops(__builtin_shufflevector(a, b, 1, 3, 5, 7)) |
              stops(__builtin_shufflevector(c, d, 1, 3, 5, 7)) << 4;
    } else {
      bits |= stops(a) | stops(b) << 4 | stops(c) << 8 | stops(d) << 12;
    }
    return at + static_cast<unsigned>(std::countr_zero(bits));
  }

  /// Moves on to a slot that is empty or may hold a key with this tag, and returns its content. Acquire, so
  /// that the key behind an id is visible.
  Slot skip_others(std::uint64_t& at, Slot its_tag) const noexcept {
    for (;;) {
      const Slot held = slots[at].load(std::memory_order_acquire);
      if (held == empty || ((held ^ its_tag) <= id_mask && held != void_slot(its_tag))) return held;
      at = next(at);
      if (at % line == 0) at = skip_in_line(at, its_tag);
    }
  }

  /// As skip_others(), but an empty slot is ours on return. A claim publishes nothing, so it is relaxed.
  Slot claim(std::uint64_t& at, Slot its_tag) const noexcept {
    for (;;) {
      Slot held = skip_others(at, its_tag);
      if (held != empty) return held;
      if (slots[at].compare_exchange_strong(held, pending(its_tag), std::memory_order_relaxed)) return empty;
    }
  }

  /// For rebuilding, which the table's gate orders before any other use. Returns the slot that it took.
  std::uint64_t put(std::uint64_t at, Slot content, bool shared) const noexcept {
    for (;; at = next(at)) {
      Slot held = slots[at].load(std::memory_order_relaxed);
      if (held != empty) continue;
      if (!shared) {
        slots[at].store(content, std::memory_order_relaxed);
        return at;
      }
      if (slots[at].compare_exchange_strong(held, content, std::memory_order_relaxed)) return at;
    }
  }

  std::atomic<Slot>* slots = nullptr;
  std::uint64_t capacity = 0;
  Slot id_mask = 0;  ///< these bits hold the id plus one, or say pending() or void_slot()
  std::uint64_t home_mask = 0;
  unsigned tag_shift = 0;
};

}  // namespace trawl::engine
