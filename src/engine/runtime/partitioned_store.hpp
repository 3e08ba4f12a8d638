#pragma once

#include <memory>

#include "engine/common/options.hpp"
#include "engine/keys/partition.hpp"
#include "engine/runtime/levels.hpp"
#include "engine/store/packed_store.hpp"

namespace trawl::engine {

/// One rank's states in one kind of store, their levels, and the rule by which they came to this rank. All
/// ranks have the same kind.
struct PartitionedStore {
  /// For a store of bytes: StoreKind::flat, tree, fingerprint or bitstate.
  PartitionedStore(StoreKind of_kind, MemoryBudget& its_budget, const StoreOptions& options, int ranks);
  /// For StoreKind::packed.
  PartitionedStore(std::shared_ptr<KeyCodec> codec, KeyClasses classes, MemoryBudget& its_budget,
                   const StoreOptions& options, int ranks);

  // These are for this rank alone, between rounds. The ids in `slice` stay the ids of the same set of states.

  [[nodiscard]] FoldPoint fold_point(IdRange slice) const;
  [[nodiscard]] Stop fold(IdRange slice) const { return packed->fold(fold_point(slice)); }
  /// Folds or spills, if it is time to. With `settling`, size() then counts no state twice.
  [[nodiscard]] Stop relieve_memory(bool settling) const;

  const StoreKind kind;
  MemoryBudget& budget;
  const std::unique_ptr<Store> store;
  PackedStore* const packed = nullptr;  ///< the same store, or null
  const Partition partition;
  Levels levels;
};

}  // namespace trawl::engine
