#include <vector>

#include "engine/store/key_table.hpp"
#include "engine/store/state_log.hpp"
#include "engine/store/store.hpp"

namespace trawl::engine {
namespace {

using FlatTable = KeyTable<std::uint64_t, StateLog>;

class FlatSession final : public Store::Session {
 public:
  FlatSession(FlatTable& table, unsigned thread) : table_(table), thread_(thread) {}

  bool insert(std::span<const Candidate> batch, StateId* ids) override {
    Picks added;
    return table_.insert(thread_, batch, ids, added, &forecast_);
  }
  void find(std::span<const Candidate> batch, StateId* ids) override {
    forecast_ = table_.forecast();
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

  std::unique_ptr<Session> session(unsigned thread) override {
    return std::make_unique<FlatSession>(table_, thread);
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
