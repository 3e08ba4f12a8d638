#include "engine/store/key_table.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cstring>
#include <utility>

#include "base/prefetch.hpp"
#include "engine/common/hash.hpp"
#include "engine/common/instruction_sets.hpp"
#include "engine/common/lanes.hpp"

namespace trawl::engine {
namespace {

/// Slots that one look covers. A probe starts at the beginning of such a bucket.
constexpr std::uint64_t bucket_slots = 8;
/// Large enough that threads seldom meet at the counter, and small enough that closing the gaps is quick.
constexpr std::uint64_t places_per_block = 128;
/// About as many fetches as a core keeps under way.
constexpr std::size_t fetches_ahead = 32;
/// Past the first load, probes often leave their bucket. The second is for when memory is short.
constexpr double usual_key_load = 0.75;
constexpr double highest_key_load = 0.92;
/// Each rebuild touches every key, so the index grows by much: more while it is small, and the memory cheap.
constexpr std::uint64_t first_index_slots = Region::smallest_size / sizeof(std::uint32_t);
constexpr std::uint64_t small_index_slots = std::uint64_t{1} << 20;
constexpr std::uint64_t small_index_growth = 8;
constexpr std::uint64_t large_index_growth = 4;
/// A larger index has few bits left for its tags, and only doubles.
constexpr std::uint64_t huge_index_slots = std::uint64_t{1} << 27;
/// So does any if the search seems to be ending, unless it can just fill further.
constexpr std::uint64_t last_index_growth = 2;
constexpr double last_key_load = 0.88;
constexpr std::uint64_t keys_per_rebuild_task = 1 << 15;
constexpr std::uint64_t bytes_per_clearing_task = 2 << 20;

std::uint64_t keys_at_load(std::uint64_t slots, double load) {
  return static_cast<std::uint64_t>(static_cast<double>(slots) * load);
}

/// The first step in the growth of an index that has at least so many slots.
std::uint64_t usual_slots(std::uint64_t least, unsigned ranks) {
  std::uint64_t of_all_ranks = first_index_slots;
  while (of_all_ranks / ranks < least)
    of_all_ranks *= of_all_ranks < small_index_slots          ? small_index_growth
                    : of_all_ranks / ranks < huge_index_slots ? large_index_growth
                                                              : last_index_growth;
  return of_all_ranks / ranks;
}

}  // namespace

/// A view of the slots. A slot is zero, or holds a tag and a key's number plus one, and then stays as it is.
/// Users copy the view into a local, since the compiler must assume that any atomic access changes members.
template <class Slot>
class KeyTable::Index {
 public:
  Index(Slot* slots, std::uint64_t count)
      : slots_(slots), count_(count), id_mask_(static_cast<Slot>(std::bit_ceil(count) - 1)) {}

  [[nodiscard]] std::uint64_t home(std::uint64_t hash) const {
    return scale(hash, count_ / bucket_slots) * bucket_slots;
  }
  [[nodiscard]] Slot tag(std::uint64_t hash) const {
    // The hash's upper half has picked the bucket.
    return static_cast<Slot>(hash << below_top) & ~id_mask_;
  }
  [[nodiscard]] std::uint64_t next(std::uint64_t at) const { return at + 1 == count_ ? 0 : at + 1; }
  [[nodiscard]] bool has_tag(Slot held, Slot tag) const { return (held ^ tag) <= id_mask_; }
  [[nodiscard]] StateId id_in(Slot held) const { return StateId{held & id_mask_} - 1; }
  [[nodiscard]] static Slot content(Slot tag, StateId id) { return tag | static_cast<Slot>(id + 1); }
  [[nodiscard]] std::atomic_ref<Slot> operator[](std::uint64_t at) const {
    return std::atomic_ref(slots_[at]);
  }
  /// False unless the slot was empty. Release publishes the key. A lone thread spares the locked instruction.
  [[nodiscard]] bool fill(std::uint64_t at, Slot content, bool alone) const {
    const auto slot = (*this)[at];
    Slot empty = 0;
    if (!alone)
      return slot.compare_exchange_strong(empty, content, std::memory_order_release,
                                          std::memory_order_relaxed);
    if (slot.load(std::memory_order_relaxed) != empty) return false;
    slot.store(content, std::memory_order_relaxed);
    return true;
  }
  [[gnu::always_inline]] void prefetch(std::uint64_t at) const { prefetch_line(slots_ + at); }

  /// From `at`, skips the slots with other tags, but not the last of the bucket.
  [[nodiscard]] std::uint64_t skip_others(std::uint64_t at, Slot tag) const {
    const unsigned stops = slots_where(at / bucket_slots * bucket_slots, [&](Lanes tops, Lanes ids) {
      const Lanes tags = tops & static_cast<std::int32_t>(~id_mask_ >> below_top);
      return (tags == static_cast<std::int32_t>(tag >> below_top)) | ((tops | ids) == 0);
    });
    const unsigned found = stops | 1U << (bucket_slots - 1);
    return at + static_cast<unsigned>(std::countr_zero(found >> (at % bucket_slots)));
  }
  [[nodiscard]] unsigned vacant_slots(std::uint64_t bucket) const {
    return slots_where(bucket, [](Lanes tops, Lanes ids) { return (tops | ids) == 0; });
  }

 private:
  static constexpr int below_top = 8 * sizeof(Slot) - 32;

  /// A bit for each slot of the bucket, from a test of its highest and its lowest 32 bits. It reads them in
  /// vectors while other threads write. That is safe on every processor that reads an aligned slot whole:
  /// another tag is there for good, and callers access the slot that they pick again, atomically.
  template <class Test>
  [[nodiscard]] __attribute__((no_sanitize("thread"))) unsigned slots_where(std::uint64_t bucket,
                                                                            Test test) const {
    const auto* const lanes = reinterpret_cast<const volatile Lanes*>(slots_ + bucket);
    const Lanes first = lanes[0];
    const Lanes second = lanes[1];
    if constexpr (below_top == 0) {
      return true_lanes(test(first, first)) | true_lanes(test(second, second)) << 4;
    } else {
      const Lanes third = lanes[2];
      const Lanes fourth = lanes[3];
      const auto of_four = [&](Lanes two, Lanes more) {
        return true_lanes(test(__builtin_shufflevector(two, more, 1, 3, 5, 7),
                               __builtin_shufflevector(two, more, 0, 2, 4, 6)));
      };
      return of_four(first, second) | of_four(third, fourth) << 4;
    }
  }

  Slot* slots_;
  std::uint64_t count_;
  Slot id_mask_;
};

/// Looks up many keys, in stages that each run over a list of them. Whether a key is new is a toss-up, so
/// nothing branches on it: a key is written to all lists that it might join, and only one of them grows.
/// Those that a round of the stages leaves unsettled go round again.
template <class Slot, class Words>
class KeyTable::Batch {
 public:
  Batch(const KeyTable& table, Index<Slot> index, Words words, const KeyWord* keys, std::size_t count,
        StateId* ids)
      : index_(index),
        words_(words),
        log_(table.log_.data<KeyWord>()),
        keys_(keys),
        ids_(ids),
        alone_(table.options_.threads == 1) {
    assert(count <= largest_batch);
    with_best_instructions([this, index, words, keys, count, hasher = table.hasher_] {
#pragma GCC unroll 2
      for (std::size_t i = 0; i < count; ++i) {
        const std::uint64_t hash = hasher(keys + i * words, words);
        at_[i] = index.home(hash);
        tags_[i] = index.tag(hash);
        unsettled_.members[i] = static_cast<Member>(i);
      }
    });
    unsettled_.count = count;
  }

  void find() {
    while (unsettled_.count > 0) {
      with_best_instructions([this] { survey(); });
      for (std::size_t k = 0; k < vacant_.count; ++k) ids_[vacant_.members[k]] = no_state;
      compare();
    }
  }

  void insert(Block& block, std::atomic<std::uint64_t>& taken) {
    while (unsettled_.count > 0) {
      with_best_instructions([this] { survey(); });
      for (std::size_t done = 0; done < vacant_.count;) {
        if (block.next == block.end) {
          block.next = taken.fetch_add(places_per_block, std::memory_order_relaxed);
          block.end = block.next + places_per_block;
        }
        const std::size_t count = std::min(vacant_.count - done, block.end - block.next);
        block.next = claim(done, done + count, block.next);
        done += count;
      }
      compare();
    }
  }

 private:
  using Member = std::uint16_t;
  struct List {
    std::array<Member, largest_batch + fetches_ahead> members;
    std::size_t count = 0;

    /// Lets a loop fetch ahead without a test for the end.
    void pad() { std::fill_n(members.data() + count, fetches_ahead, count > 0 ? members[count - 1] : 0); }
  };

  /// Sorts the unsettled keys by the next slot that could be theirs.
  void survey() {
    const Index<Slot> index = index_;
    const std::size_t count = unsettled_.count;
    unsettled_.pad();
    for (std::size_t k = 0; k < std::min(count, fetches_ahead); ++k)
      index.prefetch(at_[unsettled_.members[k]]);
    std::size_t vacant = 0;
    std::size_t matched = 0;
    std::size_t passed = 0;
    for (std::size_t k = 0; k < count; ++k) {
      index.prefetch(at_[unsettled_.members[k + fetches_ahead]]);
      const Member i = unsettled_.members[k];
      const std::uint64_t at = index.skip_others(at_[i], tags_[i]);
      // Acquire pairs with the release in claim(), so that the key behind the number can be read.
      const Slot held = index[at].load(std::memory_order_acquire);
      at_[i] = at;
      ids_[i] = index.id_in(held);
      const std::size_t is_vacant = held == 0 ? 1 : 0;
      const std::size_t is_match = (index.has_tag(held, tags_[i]) ? 1 : 0) & (1 - is_vacant);
      vacant_.members[vacant] = matched_.members[matched] = passed_.members[passed] = i;
      vacant += is_vacant;
      matched += is_match;
      passed += 1 - is_vacant - is_match;
    }
    vacant_.count = vacant;
    matched_.count = matched;
    passed_.count = passed;
    unsettled_.count = 0;
    matched_.pad();
    for (std::size_t k = 0; k < std::min(matched, fetches_ahead); ++k)
      prefetch_line(log_ + ids_[matched_.members[k]] * words_);
  }

  /// Tries to put some of the vacant keys into the places from `place` on. Returns the first place left.
  [[gnu::noinline]] StateId claim(std::size_t begin, std::size_t end, StateId place) {
    const Index<Slot> index = index_;
    const Words words = words_;
    KeyWord* const log = log_;
    const KeyWord* const keys = keys_;
    const bool alone = alone_;
    std::size_t lost = unsettled_.count;
    for (std::size_t k = begin; k < end; ++k) {
      const Member i = vacant_.members[k];
      copy_key(log + place * words, keys + i * words, words);
      // A loser reads the slot again in the next survey.
      const bool won = index.fill(at_[i], index.content(tags_[i], place), alone);
      ids_[i] = place;
      unsettled_.members[lost] = i;
      place += won ? 1 : 0;
      lost += won ? 0 : 1;
    }
    unsettled_.count = lost;
    return place;
  }

  /// Settles the keys whose tag told the truth, and moves the others on.
  [[gnu::noinline]] void compare() {
    const Words words = words_;
    const KeyWord* const log = log_;
    const KeyWord* const keys = keys_;
    std::size_t passed = passed_.count;
    for (std::size_t k = 0, count = matched_.count; k < count; ++k) {
      prefetch_line(log + ids_[matched_.members[k + fetches_ahead]] * words);
      const Member i = matched_.members[k];
      passed_.members[passed] = i;
      passed += same_key(log + ids_[i] * words, keys + i * words, words) ? 0 : 1;
    }
    for (std::size_t k = 0; k < passed; ++k) {
      const Member i = passed_.members[k];
      at_[i] = index_.next(at_[i]);
      unsettled_.members[unsettled_.count + k] = i;
    }
    unsettled_.count += passed;
  }

  const Index<Slot> index_;
  const Words words_;
  KeyWord* const log_;
  const KeyWord* const keys_;
  StateId* const ids_;
  const bool alone_;
  /// By key: where its probe has got to. An index of narrow slots has fewer than 2^32.
  std::array<Slot, largest_batch> at_;
  std::array<Slot, largest_batch> tags_;
  List unsettled_;
  List vacant_;
  List matched_;
  List passed_;  ///< their slot holds another key
};

KeyTable::KeyTable(MemoryBudget& budget, std::size_t words, const Options& options)
    : budget_(budget),
      options_(options),
      hasher_(options.hash_bits),
      headroom_(options.threads * (largest_batch + places_per_block)),
      log_(budget, budget.total(), options.is_frugal ? Region::Pages::huge_if_vast : Region::Pages::huge),
      index_(budget, budget.total(), options.is_frugal ? Region::Pages::huge_if_vast : Region::Pages::huge),
      resize_lock_(options.threads),
      blocks_(options.threads),
      words_(words) {}

template <class Body>
void KeyTable::with_index(Body body) const {
  with_key_words(words_, [&](auto words) {
    if (slots_ <= options_.most_narrow_slots) return body(Index(index_.data<std::uint32_t>(), slots_), words);
    return body(Index(index_.data<std::uint64_t>(), slots_), words);
  });
}

bool KeyTable::insert(unsigned thread, const KeyWord* keys, std::size_t count, StateId* ids) {
  for (;;) {
    {
      const ResizeLock::Shared shared(resize_lock_, thread);
      if (size() + headroom_ <= limit_) {
        with_index([&](auto index, auto words) {
          Batch(*this, index, words, keys, count, ids).insert(blocks_[thread], taken_);
        });
        return true;
      }
    }
    bool full = false;
    resize_lock_.alone([&] { full = size() + headroom_ > limit_ && !reserve(0); });
    if (full) return false;
  }
}

void KeyTable::find(const KeyWord* keys, std::size_t count, StateId* ids) const {
  if (slots_ == 0) return static_cast<void>(std::fill_n(ids, count, no_state));
  with_index([&](auto index, auto words) { Batch(*this, index, words, keys, count, ids).find(); });
}

void KeyTable::find_beside_inserts(unsigned thread, const KeyWord* keys, std::size_t count, StateId* ids) {
  const ResizeLock::Shared shared(resize_lock_, thread);
  find(keys, count, ids);
}

void KeyTable::close_gaps() {
  std::vector<IdRange> gaps;
  StateId end = size();
  StateId keys = end;
  for (Block& block : blocks_) {
    keys -= block.end - block.next;
    // A lone thread's gap is at the end, which needs no list.
    if (block.end == end && gaps.empty()) {
      end = block.next;
    } else if (block.next != block.end) {
      gaps.push_back({block.next, block.end});
    }
    block = {};
  }
  taken_.store(keys, std::memory_order_relaxed);
  if (gaps.empty()) return;
  std::ranges::sort(gaps, {}, &IdRange::begin);
  with_index([&](auto index, auto words) {
    KeyWord* const log = log_.data<KeyWord>();
    auto last_gap = gaps.rbegin();
    for (const IdRange gap : gaps) {
      for (StateId place = gap.begin; place < std::min(gap.end, keys); ++place) {
        for (; last_gap != gaps.rend() && last_gap->end == end; ++last_gap) end = last_gap->begin;
        --end;
        assert(end >= keys && "there are as many keys past the new end as gaps before it");
        copy_key(log + place * words, log + end * words, words);
        const std::uint64_t hash = hasher_(log + place * words, words);
        std::uint64_t at = index.home(hash);
        while (index.id_in(index[at].load(std::memory_order_relaxed)) != end) at = index.next(at);
        index[at].store(index.content(index.tag(hash), place), std::memory_order_relaxed);
      }
    }
  });
}

void KeyTable::update_limit() {
  limit_ = std::min({index_limit_, log_.size() / (words_ * sizeof(KeyWord)), most_keys_});
}

void KeyTable::limit_to(std::uint64_t most_keys) {
  most_keys_ = most_keys;
  update_limit();
}

bool KeyTable::reserve(std::uint64_t more) {
  close_gaps();
  const std::uint64_t keys = size() + headroom_ + more;
  const std::size_t key_bytes = words_ * sizeof(KeyWord);
  const std::uint64_t foreseen = std::max(keys, foreseen_keys_);
  if (foreseen <= keys_at_load(slots_, last_key_load))
    index_limit_ = std::max(index_limit_, keys_at_load(slots_, last_key_load));
  const bool doubles = options_.is_frugal || slots_ >= huge_index_slots ||
                       (slots_ * options_.ranks >= small_index_slots &&
                        foreseen <= keys_at_load(last_index_growth * slots_, usual_key_load));
  const std::uint64_t least_slots = keys + keys / 2;
  const std::uint64_t wanted_slots =
      doubles ? std::max(last_index_growth * slots_, least_slots) : usual_slots(least_slots, options_.ranks);
  // Each step of the log's growth stops all threads, so it takes more than it needs if it can.
  const bool fits = keys <= most_keys_ &&
                    (log_.grow_to((keys + keys / 32) * key_bytes) || log_.grow_to(keys * key_bytes)) &&
                    (keys <= index_limit_ || grow_index(keys, wanted_slots));
  update_limit();
  return fits;
}

bool KeyTable::grow_index(std::uint64_t keys, std::uint64_t wanted_slots) {
  // Room for as many keys as it may ever have is enough.
  const std::uint64_t wanted = wanted_slots / 3 * 2 > most_keys_ ? most_keys_ / 2 * 3 : wanted_slots;
  const std::uint64_t spendable = budget_.left() + index_.size();
  const auto affordable = [&](std::uint64_t slot_bytes) {
    // With more slots than this, the log could not afford the keys to fill them.
    const double useful =
        static_cast<double>(spendable + log_.size()) /
        (static_cast<double>(words_ * sizeof(KeyWord)) * highest_key_load + static_cast<double>(slot_bytes));
    const std::uint64_t bytes =
        std::min({wanted * slot_bytes, static_cast<std::uint64_t>(useful) * slot_bytes, spendable});
    const std::uint64_t paid = Region::largest_within(spendable);
    return std::min(paid, std::max(bytes, Region::smallest_size)) / slot_bytes / bucket_slots * bucket_slots;
  };
  const bool wide = affordable(8) > options_.most_narrow_slots;
  const std::uint64_t slots =
      wide ? affordable(8)
           : std::min(affordable(4), options_.most_narrow_slots / bucket_slots * bucket_slots);

  const bool can_fill = keys_at_load(slots_, highest_key_load) >= keys;
  const bool worth_it = slots > slots_ + slots_ / (can_fill ? 8 : 64);
  if (worth_it && keys_at_load(slots, highest_key_load) >= keys) {
    const std::size_t old_bytes = std::min<std::size_t>(index_.size(), slots * (wide ? 8 : 4));
    if (!index_.grow_to(slots * (wide ? 8 : 4))) return false;
    resize_lock_.share((old_bytes + bytes_per_clearing_task - 1) / bytes_per_clearing_task, [&](auto task) {
      const std::size_t begin = task * bytes_per_clearing_task;
      std::memset(index_.data() + begin, 0, std::min(bytes_per_clearing_task, old_bytes - begin));
    });
    slots_ = slots;
    rebuild_index();
    index_limit_ = std::max(keys, keys_at_load(slots, usual_key_load));
  } else if (can_fill) {
    index_limit_ = keys_at_load(slots_, highest_key_load);
  }
  return index_limit_ >= keys;
}

void KeyTable::rebuild_index() {
  const StateId keys = size();
  resize_lock_.share((keys + keys_per_rebuild_task - 1) / keys_per_rebuild_task, [&](std::uint64_t task) {
    with_index([&](auto index, auto words) {
      const StateId end = std::min(keys, (task + 1) * keys_per_rebuild_task);
      for (StateId first = task * keys_per_rebuild_task; first < end; first += largest_batch)
        with_best_instructions([&] {
          enter_old_keys(index, {first, std::min(end, first + largest_batch)}, words);
        });
    });
  });
}

/// Hashing comes first, as the shorter the loop that fetches slots, the more of its waits overlap.
template <class Slot, class Words>
void KeyTable::enter_old_keys(const Index<Slot> index, IdRange ids, Words words) const {
  const KeyHasher hasher = hasher_;
  const KeyWord* const keys = key(ids.begin);
  const std::size_t count = ids.size();
  const bool alone = options_.threads == 1;
  std::array<Slot, largest_batch + fetches_ahead> homes;
  std::array<Slot, largest_batch> contents;
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t hash = hasher(keys + i * words, words);
    homes[i] = static_cast<Slot>(index.home(hash));
    contents[i] = index.content(index.tag(hash), ids.begin + i);
  }
  std::fill_n(homes.begin() + count, fetches_ahead, homes[count - 1]);
  for (std::size_t i = 0; i < fetches_ahead; ++i) index.prefetch(homes[i]);
  for (std::size_t i = 0; i < count; ++i) {
    index.prefetch(homes[i + fetches_ahead]);
    for (std::uint64_t bucket = homes[i];;) {
      const unsigned vacant = index.vacant_slots(bucket);
      if (vacant == 0) [[unlikely]] {
        bucket = index.next(bucket + bucket_slots - 1);
      } else if (index.fill(bucket + static_cast<unsigned>(std::countr_zero(vacant)), contents[i], alone)) {
        break;
      }
    }
  }
}

bool KeyTable::reserve_words(std::size_t words) { return log_.grow_to(size() * words * sizeof(KeyWord)); }

void KeyTable::widen(std::size_t words) {
  widen_keys(keys(), size(), std::exchange(words_, words), words);
  update_limit();
}

KeyWord* KeyTable::turn_index_into_scratch() {
  slots_ = index_limit_ = limit_ = 0;
  return index_.grow_to(size() * words_ * sizeof(KeyWord)) ? index_.data<KeyWord>() : nullptr;
}

void KeyTable::free_index() {
  slots_ = index_limit_ = limit_ = 0;
  index_.shrink_to(0);
}

void KeyTable::free_all() {
  free_index();
  drop_from(0);
  log_.shrink_to(0);
}

void KeyTable::restart(std::uint64_t most_keys, std::uint64_t expected) {
  drop_from(0);
  slots_ = index_limit_ = 0;
  most_keys_ = most_keys;
  foreseen_keys_ = no_state;
  log_.shrink_to(most_keys * words_ * sizeof(KeyWord));
  index_.shrink_to(most_keys * words_ * sizeof(KeyWord));
  // If that fails, so will the first insertion.
  static_cast<void>(grow_index(headroom_, 2 * (expected + headroom_)));
  update_limit();
}

bool KeyTable::prepend(std::uint64_t count, const std::function<void(KeyWord*)>& write) {
  const std::uint64_t all = size() + count;
  most_keys_ = ~std::uint64_t{0};
  const auto slots = static_cast<std::uint64_t>(static_cast<double>(all + headroom_) / usual_key_load);
  const std::uint64_t own = taken_.exchange(0, std::memory_order_relaxed);
  const bool fits = log_.grow_to(all * words_ * sizeof(KeyWord)) && grow_index(all, slots);
  drop_from(fits ? all : own);
  if (!fits) {
    log_.shrink_to(own * words_ * sizeof(KeyWord));
    return false;
  }
  std::memmove(keys() + count * words_, keys(), own * words_ * sizeof(KeyWord));
  write(keys());
  rebuild_index();
  return true;
}

}  // namespace trawl::engine
