// Old keys on disk, with delayed duplicate detection (Stern and Dill 1998; Korf 2004). A file cannot answer
// for one key at a time, so the search collects many, sorts them, and reads through the files once for all of
// them.
//
// Each file is a sorted *run*. Runs of like size are merged, which keeps their number logarithmic. The first
// key of each block stays in memory, so blocks that no key could be in are not read.

#pragma once

#include <memory>
#include <vector>

#include "engine/common/spill_file.hpp"
#include "engine/folding/old_keys.hpp"

namespace trawl::engine {

/// Its functions throw StoreFailure, after which it must not be used.
class SortedRuns {
 public:
  SortedRuns(SpillSpace& spill, unsigned threads) : spill_(spill), blocks_(threads) {}

  /// Adds sorted keys, of which it has none yet, to the open level.
  void add(const KeyWord* keys, std::uint64_t count, std::size_t words, TaskRunner& runner);
  void finish_level(TaskRunner& runner);
  /// Drops the sorted keys that it has `where`, and returns how many are left. `scratch` has a byte for each.
  [[nodiscard]] std::uint64_t subtract(Seen where, KeyWord* keys, std::uint64_t count, std::size_t words,
                                       std::uint8_t* scratch, TaskRunner& runner);

 private:
  struct Run {
    Run(SpillSpace& spill, std::size_t key_words);

    SpillFile file;
    const std::size_t words;  ///< of the keys in the file, which may have been shorter than they are now
    const std::size_t keys_per_block;
    std::uint64_t count = 0;
    std::vector<KeyWord> first_keys;  ///< by block
  };
  using Runs = std::vector<std::unique_ptr<Run>>;

  void widen(std::size_t words);
  void append(Run& run, const KeyWord* keys, std::uint64_t count) const;
  /// Replaces `keys` by those from `first` on, `most` at most.
  void read(const Run& run, std::uint64_t first, std::uint64_t most, std::vector<KeyWord>& keys) const;
  void push(Runs& runs, std::unique_ptr<Run> run, TaskRunner& runner) const;
  [[nodiscard]] std::unique_ptr<Run> merged(const Run& a, const Run& b, TaskRunner& runner) const;
  template <class Words>
  void mark_held(const Run& run, const KeyWord* keys, std::uint64_t count, std::uint8_t* held,
                 std::vector<KeyWord>& block, Words words) const;

  SpillSpace& spill_;
  std::size_t words_ = 1;
  /// Each is less than half as long as the one before.
  Runs finished_;
  Runs open_;
  std::vector<std::vector<KeyWord>> blocks_;  ///< by thread
};

}  // namespace trawl::engine
