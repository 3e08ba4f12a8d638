// A lossy store is a filter that says which states seem new, and a log of those states. The log is the queue
// of the search, and its old levels are needed only for a trace, so they may go to disk.

#include <algorithm>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <vector>

#include "base/prefetch.hpp"
#include "engine/common/machine.hpp"
#include "engine/store/entry_log.hpp"
#include "engine/store/numbering_table.hpp"
#include "engine/store/state_log.hpp"
#include "engine/store/store.hpp"

namespace trawl::engine {
namespace {

/// The log goes to disk when it has more than the budget divided by this.
constexpr std::uint64_t budget_per_resident_log = 32;

class LossyStore : public Store {
 public:
  LossyStore(MemoryBudget& budget, const StoreOptions& options)
      : budget_(budget),
        headroom_(options.threads * largest_batch),
        log_(budget, options, std::min({256 * budget.total(), std::uint64_t{1} << 42, address_limit() / 4})) {
    if (options.spill != nullptr) file_.emplace(*options.spill);
  }

  std::unique_ptr<Handle> handle(unsigned thread) final {
    return std::make_unique<LossyHandle>(*this, thread);
  }
  [[nodiscard]] std::uint64_t size() const final { return log_.size(); }

  void spill() override {
    if (!file_) return;
    if (log_.resident() > budget_.total() / budget_per_resident_log) spilled_ = size();
    log_.spill(spilled_, *file_);
  }

 protected:
  /// Notes the states, and picks those that seem new. False if memory ran out.
  virtual bool filter(unsigned thread, std::span<const Candidate> batch, BatchIndices& added) = 0;

  MemoryBudget& budget_;
  const std::uint64_t headroom_;
  std::optional<SpillFile> file_;
  StateLog log_;
  StateId spilled_ = 0;

 private:
  class LossyHandle final : public Handle {
   public:
    LossyHandle(LossyStore& store, unsigned thread) : store_(store), thread_(thread) {}

    bool insert(std::span<const Candidate> batch, StateId* ids) override {
      StateLog& log = store_.log_;
      BatchIndices added;
      if (!log.reserve(log.size() + store_.headroom_) || !store_.filter(thread_, batch, added)) return false;
      StateId id = log.append(batch, added.all());
      if (id == no_state) return false;
      std::fill_n(ids, batch.size(), no_state);
      for (const std::size_t i : added.all()) ids[i] = id++;
      return true;
    }
    void find(std::span<const Candidate> /*batch*/, StateId* /*ids*/) override {
      throw std::logic_error("a lossy store cannot find a state");
    }
    std::span<const StateView> read(std::span<const StateId> ids) override {
      return store_.log_.read(ids, states_);
    }

   private:
    LossyStore& store_;
    unsigned thread_;
    std::vector<StateView> states_;
  };
};

class FingerprintStore final : public LossyStore {
 public:
  FingerprintStore(MemoryBudget& budget, const StoreOptions& options)
      : LossyStore(budget, options), hash_bits_(options.hash_bits), table_(budget, options.threads) {}

  /// The expected number of pairs with equal hashes, if this rank had all hashes to itself.
  [[nodiscard]] double expected_misses() const override {
    const auto states = static_cast<double>(size());
    return std::ldexp(states * states / 2, -static_cast<int>(hash_bits_));
  }

 private:
  struct Fingerprint {
    std::uint64_t bits;

    [[nodiscard]] std::uint64_t hash() const noexcept { return bits; }
    friend bool operator==(Fingerprint, Fingerprint) = default;
  };

  bool filter(unsigned thread, std::span<const Candidate> batch, BatchIndices& added) override {
    std::array<Fingerprint, largest_batch> keys;
    std::array<StateId, largest_batch> ids;
    for (std::size_t i = 0; i < batch.size(); ++i) keys[i] = {log_.hash(batch[i])};
    return table_.insert(thread, {keys.data(), batch.size()}, ids.data(), added);
  }

  unsigned hash_bits_;
  NumberingTable<std::uint32_t, EntryLog<Fingerprint>> table_;
};

/// A state's bits lie in one word, so one atomic operation tests and sets them all, at one cache miss. The
/// filter is rebuilt larger from the log between levels, until it has half of the memory.
class BitstateStore final : public LossyStore {
 public:
  BitstateStore(MemoryBudget& budget, const StoreOptions& options)
      : LossyStore(budget, options),
        largest_(Region::largest_within(budget.total() / 2)),
        misses_(options.threads) {
    resize(std::min<std::size_t>(largest_, 16 << 20));
  }

  void spill() override {
    LossyStore::spill();
    const std::size_t bytes = words_ * sizeof(Word);
    if (size() < words_ / 4 || bytes == largest_) return;
    const std::size_t affordable = Region::largest_within(bytes + budget_.left() / 4 * 3);
    const std::size_t wanted = std::min({16 * bytes, largest_, affordable});
    if (wanted < bytes + bytes / 2 || !resize(wanted)) return;
    for (StateId old = 0; old < size(); ++old) {
      const std::uint64_t hash = log_.hash_at(old);
      word_for(hash).fetch_or(bloom_bits(hash), std::memory_order_relaxed);
      if (old < spilled_ && old % (1 << 14) == 0) LossyStore::spill();
    }
  }

  [[nodiscard]] double expected_misses() const override {
    double sum = 0;
    for (const Tally& tally : misses_) sum += tally.value;
    return sum;
  }

 private:
  using Word = std::atomic<std::uint64_t>;
  struct alignas(64) Tally {
    double value = 0;
  };

  bool resize(std::size_t bytes) {
    filter_.reset();
    filter_ = std::make_unique<Region>(budget_, bytes);
    words_ = filter_->grow_to(bytes) ? bytes / sizeof(Word) : 0;
    return words_ != 0;
  }

  [[nodiscard]] Word& word_for(std::uint64_t hash) const {
    return filter_->data<Word>()[scale(hash, words_)];
  }

  bool filter(unsigned thread, std::span<const Candidate> batch, BatchIndices& added) override {
    if (words_ == 0) return false;
    std::array<std::uint64_t, largest_batch> hashes;
    for (std::size_t i = 0; i < batch.size(); ++i) {
      hashes[i] = log_.hash(batch[i]);
      prefetch_line(&word_for(hashes[i]));
    }
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const std::uint64_t hash = hashes[i];
      const std::uint64_t bits = bloom_bits(hash);
      // Relaxed: the word is all that there is to know.
      const std::uint64_t before = word_for(hash).fetch_or(bits, std::memory_order_relaxed);
      if ((before & bits) == bits) continue;
      added.add(i);
      misses_[thread].value += misses_per_state(before);
    }
    return true;
  }

  const std::size_t largest_;
  std::unique_ptr<Region> filter_;
  std::uint64_t words_ = 0;
  std::vector<Tally> misses_;
};

}  // namespace

std::unique_ptr<Store> fingerprint_store(MemoryBudget& budget, const StoreOptions& options) {
  return std::make_unique<FingerprintStore>(budget, options);
}

std::unique_ptr<Store> bitstate_store(MemoryBudget& budget, const StoreOptions& options) {
  return std::make_unique<BitstateStore>(budget, options);
}

}  // namespace trawl::engine
