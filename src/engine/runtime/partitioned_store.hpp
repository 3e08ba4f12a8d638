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
  /// `of_kind` is not StoreKind::automatic.
  PartitionedStore(StoreKind of_kind, MemoryBudget& its_budget, const StoreOptions& options, int ranks,
                   const Model& model)
      : kind(of_kind),
        budget(its_budget),
        store(make_store(of_kind, budget, options, model)),
        packed(dynamic_cast<PackedStore*>(store.get())),
        partition(ranks, options.hash_bits, packed != nullptr ? &packed->codec() : nullptr),
        levels(budget) {}

  const StoreKind kind;
  MemoryBudget& budget;
  const std::unique_ptr<Store> store;
  PackedStore* const packed;  ///< the same store, or null
  const Partition partition;
  Levels levels;

 private:
  static std::unique_ptr<Store> make_store(StoreKind kind, MemoryBudget& budget, const StoreOptions& options,
                                           const Model& model) {
    if (kind == StoreKind::packed) return std::make_unique<PackedStore>(budget, options, model.layout());
    if (kind == StoreKind::tree) return tree_store(budget, options);
    if (kind == StoreKind::fingerprint) return fingerprint_store(budget, options);
    if (kind == StoreKind::bitstate) return bitstate_store(budget, options);
    return flat_store(budget, options);
  }
};

}  // namespace trawl::engine
