#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "engine/common/candidate.hpp"
#include "engine/common/memory.hpp"
#include "engine/common/spill_file.hpp"
#include "engine/common/state_id.hpp"
#include "engine/common/tasks.hpp"

namespace trawl::engine {

/// States are looked up in batches, so that the waits for memory overlap. No batch is longer.
inline constexpr std::size_t largest_batch = 512;

/// Where a store will look first for a hash: lets a thread start that fetch early, and work on while it
/// waits. An old prefetch_hint is harmless.
struct PrefetchHint {
  /// Cache lines of 64 bytes. Null if the store has no use for the hashes of whole states.
  const void* lines = nullptr;
  std::uint64_t count = 0;
};

struct StoreOptions {
  unsigned threads = 1;
  unsigned hash_bits = 64;
  // For the stores that can leave memory.
  StoreKind requested = StoreKind::packed;
  Folding folding = Folding::when_due;
  SpillSpace* spill = nullptr;
  TaskRunner* runner = nullptr;
  /// Each has a store, with about the same share of the states.
  unsigned ranks = 1;
};

/// The states that one rank has seen, numbered in order of arrival. It grows as far as its budget allows.
class Store {
 public:
  /// One thread's access. Handles may insert and read side by side, or find and read.
  class Handle {
   public:
    virtual ~Handle() = default;
    /// Adds the states that are new, and writes each state's id. A lossy store writes no_state for those that
    /// it has seen. False if memory ran out: then any of them may have been added, and the ids mean nothing.
    [[nodiscard]] virtual bool insert(std::span<const Candidate> batch, StateId* ids) = 0;
    /// Writes each state's id, or no_state. For exact stores.
    virtual void find(std::span<const Candidate> batch, StateId* ids) = 0;
    /// The states for the first of these ids, one at least. They last until the next call, and have slack.
    [[nodiscard]] virtual std::span<const StateView> read(std::span<const StateId> ids) = 0;
    /// As of the last insert() or find().
    [[nodiscard]] const PrefetchHint& prefetch_hint() const noexcept { return prefetch_hint_; }

   protected:
    PrefetchHint prefetch_hint_;
  };

  virtual ~Store() = default;

  /// `thread` is below StoreOptions::threads. Of the handles with one number, only one may insert at a time.
  [[nodiscard]] virtual std::unique_ptr<Handle> handle(unsigned thread) = 0;
  /// While threads insert, the last of these states may not be readable yet.
  [[nodiscard]] virtual std::uint64_t size() const = 0;

  // These two are only for times when no handle is at work.

  /// Makes the ids of the states that were added since the last call final, and consecutive.
  virtual void close_gaps() {}
  /// Moves to disk what need not stay in memory, and drops what was read back from there. Throws
  /// StoreFailure.
  virtual void spill() {}

  /// How many new states it has probably taken for old ones.
  [[nodiscard]] virtual double expected_misses() const { return 0; }
};

/// Each state's bytes.
[[nodiscard]] std::unique_ptr<Store> flat_store(MemoryBudget& budget, const StoreOptions& options);
/// Each state as a tree of pieces that states share. It holds 3.8 billion states at most.
[[nodiscard]] std::unique_ptr<Store> tree_store(MemoryBudget& budget, const StoreOptions& options);
/// Lossy: a 64-bit hash per state. The states' bytes go to a temporary file when memory is short.
[[nodiscard]] std::unique_ptr<Store> fingerprint_store(MemoryBudget& budget, const StoreOptions& options);
/// Lossy: four bits per state in a Bloom filter, and the bytes as in fingerprint_store().
[[nodiscard]] std::unique_ptr<Store> bitstate_store(MemoryBudget& budget, const StoreOptions& options);

}  // namespace trawl::engine
