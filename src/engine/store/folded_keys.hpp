// When the table has used its share of the memory, its keys are *folded*: they are sorted level by level, and
// go to a compressed log, from which the search reads frontiers and traces. They also join a set of old keys,
// and the table starts afresh. That set is a decision diagram for as long as one fits. After it come the
// lossy filter that was asked for, if any, and at last sorted runs on disk. Each is filled from the log.

#pragma once

#include <functional>
#include <memory>
#include <span>

#include "engine/folding/key_diagram.hpp"
#include "engine/folding/key_log.hpp"
#include "engine/folding/sorted_runs.hpp"
#include "engine/keys/key_order.hpp"
#include "engine/store/key_table.hpp"
#include "engine/store/store.hpp"

namespace trawl::engine {

/// Where the search stands when keys are folded.
struct FoldPoint {
  /// The states below this id belong to finished levels.
  StateId stored = 0;
  /// The first id after this one at which a level, or some other range that must keep its members, begins.
  std::function<StateId(StateId)> next_boundary;
  /// Keys that are in the table. If old keys are on disk, `is_old` is told which are in finished levels.
  std::span<KeyWord> in_question;
  std::function<void(std::size_t index)> is_old;
  /// No more keys will come, so the table needs no room.
  bool is_last = false;
};

/// The keys that have left a table. They have the ids below size(), and the table's own come after them.
class FoldedKeys {
 public:
  FoldedKeys(MemoryBudget& budget, const StoreOptions& options, KeyOrder order);

  [[nodiscard]] std::uint64_t size() const noexcept { return log_.size(); }
  [[nodiscard]] const KeyLog& log() const noexcept { return log_; }
  [[nodiscard]] const KeyOrder& order() const noexcept { return order_; }
  /// Null if they are on disk. The table then takes old keys for new ones, until it is folded.
  [[nodiscard]] const OldKeys* old_keys() const noexcept { return old_.get(); }
  [[nodiscard]] double expected_misses() const {
    return earlier_misses_ + (old_ ? old_->expected_misses() : 0);
  }

  /// Empties the table, and returns the bytes that it may use until the next time. After a StoreFailure, the
  /// keys of finished levels can still be read from the log and the table, and nothing else works.
  std::uint64_t fold(KeyTable& table, const FoldPoint& point);

  /// For when all keys are folded and no more will come. Null if they are not in a diagram, or without
  /// memory.
  [[nodiscard]] const KeyDiagram* numbered_diagram();
  /// Decodes the log from `first` on, in the KeyOrder.
  void read(StateId first, std::uint64_t count, std::size_t words, KeyWord* keys) const;
  /// Frees all but the log.
  void forget_old_keys();

 private:
  /// Keys in the KeyOrder, with as much room again beside them.
  struct Sortable {
    KeyWord* keys;
    KeyWord* scratch;
    std::uint64_t count;
    std::size_t words;

    [[nodiscard]] Sortable part(std::uint64_t begin, std::uint64_t end) const {
      return {keys + begin * words, scratch + begin * words, end - begin, words};
    }
  };

  void reorder(KeyWord* keys, std::uint64_t count, std::size_t words, bool back) const;
  [[nodiscard]] std::uint64_t piece_size(std::uint64_t count) const;
  void sort(const Sortable& all) const;
  /// Also leaves them sorted.
  void log_level_by_level(const Sortable& all, const FoldPoint& point);
  void remember(const Sortable& sorted, bool finished);
  void fold_into_memory(KeyTable& table, const Sortable& all, std::uint64_t finished, const FoldPoint& point);
  void fold_onto_disk(const Sortable& all, std::uint64_t finished, const FoldPoint& point);
  [[nodiscard]] std::uint64_t share_for_table(const KeyTable& table) const;
  void replace_old_keys(KeyTable& table, StateId stored);
  void refill(std::size_t words, StateId stored);

  MemoryBudget& budget_;
  const StoreOptions options_;
  TaskRunner& runner_;
  const KeyOrder order_;
  KeyLog log_;
  // One of these two holds the old keys.
  std::unique_ptr<OldKeys> old_;
  std::unique_ptr<SortedRuns> runs_;
  KeyDiagram* diagram_ = nullptr;  ///< the same as old_, or null
  double earlier_misses_ = 0;
};

}  // namespace trawl::engine
