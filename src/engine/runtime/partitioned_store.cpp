#include "engine/runtime/partitioned_store.hpp"

#include <algorithm>
#include <utility>

namespace trawl::engine {
namespace {

std::unique_ptr<Store> store_of_bytes(StoreKind kind, MemoryBudget& budget, const StoreOptions& options) {
  if (kind == StoreKind::tree) return tree_store(budget, options);
  if (kind == StoreKind::fingerprint) return fingerprint_store(budget, options);
  if (kind == StoreKind::bitstate) return bitstate_store(budget, options);
  return flat_store(budget, options);
}

}  // namespace

PartitionedStore::PartitionedStore(StoreKind of_kind, MemoryBudget& its_budget, const StoreOptions& options,
                                   int ranks)
    : kind(of_kind),
      budget(its_budget),
      store(store_of_bytes(of_kind, budget, options)),
      partition(ranks, options.hash_bits),
      levels(budget) {}

PartitionedStore::PartitionedStore(std::shared_ptr<KeyCodec> codec, KeyClasses classes,
                                   MemoryBudget& its_budget, const StoreOptions& options, int ranks)
    : kind(StoreKind::packed),
      budget(its_budget),
      store(std::make_unique<PackedStore>(budget, options, std::move(codec), classes.mask)),
      packed(static_cast<PackedStore*>(store.get())),
      partition(ranks, options.hash_bits, packed->codec(), std::move(classes)),
      levels(budget) {}

FoldPoint PartitionedStore::fold_point(IdRange slice) const {
  return {
      .stored = levels.states_here(), .next_boundary = [this, slice](StateId id) {
        const StateId level_end = id < levels.states_here() ? levels.ids(levels.depth_of(id)).end : no_state;
        return std::min(level_end, id < slice.begin ? slice.begin : id < slice.end ? slice.end : no_state);
      }};
}

Stop PartitionedStore::relieve_memory(bool settling) const try {
  if (packed == nullptr) store->spill();
  const bool folds =
      packed != nullptr && (packed->should_fold() || (settling && packed->has_unchecked_keys()));
  return folds ? fold({}) : Stop::none;
} catch (const StoreFailure& failure) {
  return failure.stop;
}

}  // namespace trawl::engine
