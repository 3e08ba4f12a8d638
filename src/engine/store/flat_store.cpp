#include <vector>

#include "engine/store/numbering_table.hpp"
#include "engine/store/state_log.hpp"
#include "engine/store/store.hpp"

namespace trawl::engine {
namespace {

using FlatTable = NumberingTable<std::uint64_t, StateLog>;

class FlatHandle final : public Store::Handle {
 public:
  FlatHandle(FlatTable& table, unsigned thread) : table_(table), thread_(thread) {}

  bool insert(std::span<const Candidate> batch, StateId* ids) override {
    BatchIndices added;
    return table_.insert(thread_, batch, ids, added, &prefetch_hint_);
  }
  void find(std::span<const Candidate> batch, StateId* ids) override {
    prefetch_hint_ = table_.prefetch_hint();
    table_.find(batch, ids);
  }
  std::span<const StateView> read(std::span<const StateId> ids) override {
    return table_.log().read(ids, states_);
  }

 private:
  FlatTable& table_;
  unsigned thread_;
  std::vector<StateView> states_;
};

class FlatStore final : public Store {
 public:
  FlatStore(MemoryBudget& budget, const StoreOptions& options)
      : table_(budget, options.threads, options, budget.total()) {}

  std::unique_ptr<Handle> handle(unsigned thread) override {
    return std::make_unique<FlatHandle>(table_, thread);
  }
  [[nodiscard]] std::uint64_t size() const override { return table_.log().size(); }

 private:
  FlatTable table_;
};

}  // namespace

std::unique_ptr<Store> flat_store(MemoryBudget& budget, const StoreOptions& options) {
  return std::make_unique<FlatStore>(budget, options);
}

}  // namespace trawl::engine
