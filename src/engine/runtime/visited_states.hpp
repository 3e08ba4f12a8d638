#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "engine/runtime/level_import.hpp"

namespace trawl::engine {

/// One rank's states and levels, in whichever store suits them.
///
/// With StoreKind::automatic they start in a flat store, which needs no preparation. Once there are enough to
/// learn from, they are packed into keys. They go back to bytes if they outgrow a key, and into a tree if
/// memory runs short and a tree is smaller. A change of store gives the states other ids and owners.
class VisitedStates {
 public:
  VisitedStates(const Model& model, const SearchOptions& options, MemoryBudget& budget, WorkerPool& workers);
  ~VisitedStates();

  [[nodiscard]] StoreKind kind() const { return current_->kind; }
  [[nodiscard]] bool exact() const {
    return kind() != StoreKind::fingerprint && kind() != StoreKind::bitstate;
  }
  [[nodiscard]] const MemoryBudget& budget() const { return budget_; }
  // These last until the store changes.
  [[nodiscard]] Store& store() { return *current_->store; }
  [[nodiscard]] PackedStore* packed() { return current_->packed; }
  [[nodiscard]] Levels& levels() { return current_->levels; }
  [[nodiscard]] const Levels& levels() const { return current_->levels; }
  [[nodiscard]] int owner(StateView state) const { return current_->partition.owner(state); }

  /// On this rank, it is time for shrink().
  [[nodiscard]] bool is_crowded() const;

  // These are collective, and are called between rounds. Each returns what stopped it, on all ranks alike.

  /// Packs the states, if the time for that has come.
  [[nodiscard]] Stop pack_if_due();
  /// For states that have outgrown their keys.
  [[nodiscard]] Stop unpack();
  /// Moves to a tree if that is smaller, and frees the memory that was held back for the move. It works once.
  [[nodiscard]] Stop shrink();
  /// Adds finished levels until there are `levels`.
  [[nodiscard]] Stop import(LevelSource source, std::uint64_t levels);

  /// Fixes the ids, and frees the memory that was held back for a change of store.
  void settle();
  /// To be called when keys may have grown.
  void hold_back_for_tree();

  // Any thread may call these while no thread inserts. They see finished levels only.
  void find(std::span<const StateView> states, StateId* ids) const;
  [[nodiscard]] State state(StateId id) const;

 private:
  class BorrowedHandle;
  [[nodiscard]] bool may_shrink() const;
  /// Collective. The states in a store of another kind. Null if they do not fit, or with `stop`.
  [[nodiscard]] std::unique_ptr<PartitionedStore> copy_as(StoreKind kind, Stop& stop);
  void adopt(std::unique_ptr<PartitionedStore> store);

  const Model& model_;
  MemoryBudget& budget_;
  WorkerPool& workers_;
  const StoreOptions store_options_;
  const StoreKind requested_;
  bool packing_open_;
  bool shrinking_open_;
  std::unique_ptr<PartitionedStore> current_;
  std::uint64_t changes_ = 0;

  mutable std::mutex lending_;
  mutable std::vector<std::unique_ptr<Store::Handle>> spare_handles_;
};

}  // namespace trawl::engine
