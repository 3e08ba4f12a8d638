#include "engine/folding/key_filters.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>

#include "base/prefetch.hpp"
#include "engine/common/hash.hpp"

namespace trawl::engine {
namespace {

/// Beyond this, the probes for a new key get long.
constexpr double highest_fingerprint_load = 0.88;
constexpr std::uint64_t keys_per_filter_task = 1 << 16;

/// An array of words, of which a key's hash selects one. All accesses are relaxed: a word is all that there
/// is to know, and the end of the tasks orders adding before looking up.
class KeyFilter : public OldKeys {
 public:
  KeyFilter(MemoryBudget& budget, std::uint64_t bytes, unsigned hash_bits)
      : hash_bits_(hash_bits), region_(budget, bytes), size_(Region::largest_within(bytes) / sizeof(Word)) {
    if (size_ == 0 || !region_.grow_to(size_ * sizeof(Word))) throw StoreFailure{Stop::memory_limit};
  }

  void finish_level() override {}

 protected:
  using Word = std::atomic<std::uint64_t>;

  /// Calls `visit(i, hash)` for each key, when its word is on its way.
  template <class Visit>
  void for_hashes(const KeyWord* keys, std::uint64_t count, std::size_t words, Visit visit) const {
    constexpr std::size_t ahead = 64;
    std::array<std::uint64_t, ahead> hashes;
    for (std::uint64_t first = 0; first < count; first += ahead) {
      const std::size_t size = std::min(ahead, count - first);
      for (std::size_t i = 0; i < size; ++i) {
        // Words of zero are left out, so that a key keeps its hash when all keys get another word.
        const KeyWord* const key = keys + (first + i) * words;
        std::size_t length = words;
        while (length > 1 && key[length - 1] == 0) --length;
        hashes[i] = StateHasher(hash_bits_)(std::as_bytes(std::span(key, length)));
        prefetch_line(&word(scale(hashes[i], size_)));
      }
      for (std::size_t i = 0; i < size; ++i) visit(first + i, hashes[i]);
    }
  }

  /// Returns the sum of what `add_hash` returns.
  template <class AddHash>
  double add_all(const KeyWord* keys, std::uint64_t count, std::size_t words, TaskRunner& runner,
                 AddHash add_hash) {
    std::atomic<double> total = 0;
    runner.for_tasks((count + keys_per_filter_task - 1) / keys_per_filter_task,
                     [&](unsigned, std::uint64_t task) {
                       const std::uint64_t first = task * keys_per_filter_task;
                       double sum = 0;
                       for_hashes(keys + first * words, std::min(keys_per_filter_task, count - first), words,
                                  [&](std::uint64_t, std::uint64_t hash) { sum += add_hash(hash); });
                       total.fetch_add(sum, std::memory_order_relaxed);
                     });
    return total;
  }

  [[nodiscard]] Word& word(std::uint64_t at) const { return region_.data<Word>()[at]; }

  const unsigned hash_bits_;
  Region region_;
  const std::uint64_t size_;
};

class FingerprintFilter final : public KeyFilter {
 public:
  using KeyFilter::KeyFilter;

  void add(const KeyWord* keys, std::uint64_t count, std::size_t words, TaskRunner& runner) override {
    if (keys_ + static_cast<double>(count) > highest_fingerprint_load * static_cast<double>(size_))
      throw StoreFailure{Stop::memory_limit};
    keys_ += add_all(keys, count, words, runner, [&](std::uint64_t hash) {
      for (std::uint64_t empty = 0;
           !slot_for(hash).compare_exchange_strong(empty, hash, std::memory_order_relaxed) && empty != hash;)
        empty = 0;
      return 1;
    });
  }

  void look_up(const KeyWord* keys, std::size_t count, std::size_t words, Seen* seen) const override {
    for_hashes(keys, count, words, [&](std::size_t i, std::uint64_t hash) {
      seen[i] =
          slot_for(hash).load(std::memory_order_relaxed) == hash ? Seen::in_finished_level : Seen::never;
    });
  }

  /// The expected number of pairs with equal hashes.
  [[nodiscard]] double expected_misses() const override {
    return std::ldexp(keys_ * keys_ / 2, -static_cast<int>(hash_bits_));
  }

 private:
  /// The slot that holds the hash, or else the empty one where it belongs.
  [[nodiscard]] Word& slot_for(std::uint64_t hash) const {
    for (std::uint64_t at = scale(hash, size_);; at = at + 1 == size_ ? 0 : at + 1)
      if (const std::uint64_t held = word(at).load(std::memory_order_relaxed); held == 0 || held == hash)
        return word(at);
  }

  double keys_ = 0;
};

class BitstateFilter final : public KeyFilter {
 public:
  using KeyFilter::KeyFilter;

  void add(const KeyWord* keys, std::uint64_t count, std::size_t words, TaskRunner& runner) override {
    misses_ += add_all(keys, count, words, runner, [&](std::uint64_t hash) {
      return misses_per_state(word(scale(hash, size_)).fetch_or(bloom_bits(hash), std::memory_order_relaxed));
    });
  }

  void look_up(const KeyWord* keys, std::size_t count, std::size_t words, Seen* seen) const override {
    for_hashes(keys, count, words, [&](std::size_t i, std::uint64_t hash) {
      const std::uint64_t lacking =
          bloom_bits(hash) & ~word(scale(hash, size_)).load(std::memory_order_relaxed);
      seen[i] = lacking == 0 ? Seen::in_finished_level : Seen::never;
    });
  }

  [[nodiscard]] double expected_misses() const override { return misses_; }

 private:
  double misses_ = 0;
};

}  // namespace

std::unique_ptr<OldKeys> fingerprint_filter(MemoryBudget& budget, std::uint64_t bytes, unsigned hash_bits) {
  return std::make_unique<FingerprintFilter>(budget, bytes, hash_bits);
}

std::unique_ptr<OldKeys> bitstate_filter(MemoryBudget& budget, std::uint64_t bytes, unsigned hash_bits) {
  return std::make_unique<BitstateFilter>(budget, bytes, hash_bits);
}

}  // namespace trawl::engine
