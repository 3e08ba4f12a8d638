// A lock-free set of keys that numbers them.
//
// The keys lie in a log, which is also the queue of the search. An index with linear probing has a slot for
// each key, with the key's number and some bits of its hash, the *tag*. A thread first writes a new key to a
// place in the log that is its own, and then puts the number into an empty slot by compare-and-swap. That one
// instruction inserts the key: there is no state between absent and present for another thread to wait on.
// A thread that loses the race uses the place for its next key.
//
// Threads take their places from the log in blocks, so there are gaps while they work. close_gaps() fills
// them with the last keys. Only growth is cooperative: it waits until all threads have finished their batch,
// and they then rebuild the index together, in place, from the log.

#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

#include "engine/common/memory.hpp"
#include "engine/common/state_id.hpp"
#include "engine/keys/key.hpp"
#include "engine/store/resize_lock.hpp"

namespace trawl::engine {

class KeyTable {
 public:
  /// Enough for the waits for memory to overlap, and few enough for the work lists to stay in the first
  /// cache.
  static constexpr std::size_t largest_batch = 1024;

  struct Options {
    unsigned threads = 1;
    unsigned hash_bits = 64;
    /// So many tables have equal shares of the keys. Together they grow as one table would.
    unsigned ranks = 1;
    /// The index grows in small steps, which costs more rebuilds.
    bool is_frugal = false;
    /// A larger index has slots of 64 bits. With 32, its tags would be too short to spare reads of the log.
    std::uint64_t most_narrow_slots = (std::uint64_t{1} << 29) - 1;
  };

  KeyTable(MemoryBudget& budget, std::size_t words, const Options& options);

  [[nodiscard]] std::size_t words() const noexcept { return words_; }
  /// With the gaps, if there are any.
  [[nodiscard]] std::uint64_t size() const noexcept { return taken_.load(std::memory_order_relaxed); }
  /// For a key that was there at the last close_gaps(). Consecutive numbers have consecutive keys.
  [[nodiscard]] const KeyWord* key(StateId id) const noexcept { return log_.data<KeyWord>() + id * words_; }

  /// Adds the keys that are new, and writes each key's number. The numbers of keys that came after the last
  /// close_gaps() may yet change among themselves. False if memory ran out, and then nothing was added.
  [[nodiscard]] bool insert(unsigned thread, const KeyWord* keys, std::size_t count, StateId* ids);
  /// Writes each key's number, or no_state.
  void find(const KeyWord* keys, std::size_t count, StateId* ids) const;
  void find_beside_inserts(unsigned thread, const KeyWord* keys, std::size_t count, StateId* ids);

  // These are only for times when no thread inserts.

  void close_gaps();
  [[nodiscard]] std::uint64_t bytes() const noexcept { return log_.size() + index_.size(); }
  [[nodiscard]] std::uint64_t headroom() const noexcept { return headroom_; }
  /// Insertions fail when it has this many keys, less the headroom.
  void limit_to(std::uint64_t most_keys);
  /// A guess at how many more keys will come, which guides the growth of the index.
  void foresee(std::uint64_t more) noexcept { foreseen_keys_ = size() + more; }
  /// Makes room for so many more keys. False without memory.
  [[nodiscard]] bool reserve(std::uint64_t more);
  /// The memory for widen(). False if there is none.
  [[nodiscard]] bool reserve_words(std::size_t words);
  /// Appends words of zero to all keys.
  void widen(std::size_t words);

  // For folding. After one of these, keys can be read by number, but not looked up until restart() or
  // prepend().

  [[nodiscard]] KeyWord* keys() noexcept { return log_.data<KeyWord>(); }
  /// As much room as the keys take. Null without memory.
  [[nodiscard]] KeyWord* turn_index_into_scratch();
  void drop_from(StateId first) noexcept { taken_.store(first, std::memory_order_relaxed); }
  void free_index();
  void free_all();
  /// Empties it, and makes an index that suits the `expected` number of keys.
  void restart(std::uint64_t most_keys, std::uint64_t expected);
  /// Has `write` put so many keys before those that it has. False without memory, and then it has no more.
  [[nodiscard]] bool prepend(std::uint64_t count, const std::function<void(KeyWord*)>& write);

 private:
  /// The places in the log that one thread has taken and not yet filled.
  struct alignas(64) Block {
    StateId next = 0;
    StateId end = 0;
  };
  template <class Slot>
  class Index;
  template <class Slot, class Words>
  class Batch;

  template <class Body>
  void with_index(Body body) const;
  [[nodiscard]] bool grow_index(std::uint64_t keys, std::uint64_t wanted_slots);
  void rebuild_index();
  template <class Slot, class Words>
  void enter_old_keys(Index<Slot> index, IdRange ids, Words words) const;
  void update_limit();

  MemoryBudget& budget_;
  const Options options_;
  const KeyHasher hasher_;
  /// All threads together take no more places than this, once each has seen that there is room.
  const std::uint64_t headroom_;
  Region log_;
  Region index_;
  ResizeLock resize_lock_;
  std::vector<Block> blocks_;

  // These change only while the lock is held alone.
  std::size_t words_;
  std::uint64_t slots_ = 0;
  std::uint64_t index_limit_ = 0;
  std::uint64_t most_keys_ = ~std::uint64_t{0};
  std::uint64_t foreseen_keys_ = no_state;
  std::uint64_t limit_ = 0;  ///< the keys for which both the index and the log have room

  /// Relaxed: it only hands out places. The slots publish what is written there.
  alignas(64) std::atomic<std::uint64_t> taken_ = 0;
};

}  // namespace trawl::engine
