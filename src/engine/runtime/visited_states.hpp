#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "engine/common/state_list.hpp"
#include "engine/runtime/levels.hpp"
#include "engine/runtime/worker_pool.hpp"

namespace trawl::engine {

/// One rank's states and levels. For StoreKind::automatic it starts with a flat store, which is faster, and
/// moves to a tree while there is still room for both.
class VisitedStates {
 public:
  VisitedStates(const SearchOptions& options, MemoryBudget& budget, WorkerPool& workers);
  ~VisitedStates();

  [[nodiscard]] StoreKind kind() const { return kind_; }
  [[nodiscard]] bool exact() const { return kind_ == StoreKind::flat || kind_ == StoreKind::tree; }
  [[nodiscard]] const MemoryBudget& budget() const { return budget_; }
  [[nodiscard]] Store& store() { return *store_; }
  [[nodiscard]] Levels& levels() { return levels_; }
  [[nodiscard]] const Levels& levels() const { return levels_; }
  [[nodiscard]] int owner(StateView state) const;

  /// Between rounds, when memory has run out. True if there is more now. Ids change within their levels.
  [[nodiscard]] bool relieve();
  /// Between rounds: does what keeps memory from running out in the next.
  void tidy();
  /// Fixes the ids, and frees the memory that was held back for a change of store.
  void settle();

  /// Between rounds: stores the states [first, last) of the list that this rank owns. False if memory ran
  /// out.
  [[nodiscard]] bool admit(const StateList& states, std::size_t first, std::size_t last);
  /// Room for one more level. False if memory ran out.
  [[nodiscard]] bool prepare_level() { return levels_.make_room() || (relieve() && levels_.make_room()); }

  // Any thread may call these while no thread inserts. They see finished levels only.
  void find(std::span<const StateView> states, StateId* ids) const;
  [[nodiscard]] State state(StateId id) const;

 private:
  class BorrowedHandle;
  [[nodiscard]] bool copy_into(Store& tree);

  MemoryBudget& budget_;
  WorkerPool& workers_;
  const StoreOptions store_options_;
  StoreKind kind_;
  bool may_change_;
  std::unique_ptr<Store> store_;
  Levels levels_;
  std::vector<Candidate> admitted_;

  mutable std::mutex lending_;
  mutable std::vector<std::unique_ptr<Store::Handle>> spare_handles_;
};

}  // namespace trawl::engine
