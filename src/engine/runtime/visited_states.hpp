#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "engine/common/state_list.hpp"
#include "engine/runtime/level_import.hpp"

namespace trawl::engine {

/// One rank's states and levels, in whichever store suits them.
///
/// Unless a flat store or a tree is asked for, they start in a flat store, which needs no preparation. Once
/// there are enough to learn from, they are packed into keys. States that do not fit into keys stay bytes, or
/// become bytes again. Those go into a tree if memory runs short and a tree is smaller, or into the lossy
/// store that was asked for. A change of store gives the states other ids and owners.
class VisitedStates {
 public:
  VisitedStates(const Model& model, const SearchOptions& options, MemoryBudget& budget, WorkerPool& workers);
  ~VisitedStates();

  /// As a user would name it.
  [[nodiscard]] StoreKind kind() const;
  [[nodiscard]] bool exact() const {
    return requested_ != StoreKind::fingerprint && requested_ != StoreKind::bitstate;
  }
  [[nodiscard]] const MemoryBudget& budget() const { return budget_; }
  [[nodiscard]] const SpillSpace& spill_space() const { return spill_; }
  /// Counts the changes of codec, after which keys mean other states.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }
  // These last until the store changes.
  [[nodiscard]] PartitionedStore& current() { return *current_; }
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
  /// Before any state is stored: packs all of them with this dictionary, unless bytes are asked for.
  void start_packed(const KeyDictionary& dictionary);
  /// For states that have outgrown their keys.
  [[nodiscard]] Stop unpack();
  /// Leaves a flat store for a smaller one, and frees the memory that was held back for the move. It works
  /// once.
  [[nodiscard]] Stop shrink();
  /// Moves the keys to other owners, if both copies fit into memory.
  [[nodiscard]] Stop repartition(KeyClasses classes);
  /// Adds finished levels until there are `levels`.
  [[nodiscard]] Stop import(ImportedStates& states, std::uint64_t levels);

  /// Ends the changes of store, and frees the memory that was held back for them.
  void settle();

  // Any thread may call these while no thread inserts. They see finished levels only.
  void find(std::span<const StateView> states, StateId* ids) const;
  [[nodiscard]] State state(StateId id) const;
  /// An id that Levels knows. It may have to read all states.
  [[nodiscard]] std::optional<StateId> find_in_levels(StateView state) const;

 private:
  class BorrowedHandle;
  [[nodiscard]] bool may_shrink() const;
  void hold_back_for_move();
  [[nodiscard]] std::unique_ptr<PartitionedStore> empty_store(StoreKind kind);
  /// Collective. Fills `copy`, and returns it. Null if the states do not fit, or with `stop`.
  [[nodiscard]] std::unique_ptr<PartitionedStore> filled(std::unique_ptr<PartitionedStore> copy,
                                                         ImportedStates& states, Stop& stop);
  /// Collective. False if the states do not fit into that kind of store, or with `stop`.
  [[nodiscard]] bool move_to(StoreKind kind, Stop& stop);
  [[nodiscard]] Stop pack();
  void adopt(std::unique_ptr<PartitionedStore> store);

  const Model& model_;
  MemoryBudget& budget_;
  WorkerPool& workers_;
  const StoreKind requested_;
  SpillSpace spill_;
  const StoreOptions store_options_;
  bool packing_open_;
  bool shrinking_open_;
  std::unique_ptr<PartitionedStore> current_;
  std::uint64_t changes_ = 0;

  mutable std::mutex lending_;
  mutable std::vector<std::unique_ptr<Store::Handle>> spare_handles_;
};

}  // namespace trawl::engine
