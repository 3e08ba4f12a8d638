#include "engine/runtime/visited_states.hpp"

#include <array>
#include <atomic>

#include "engine/common/hash.hpp"

namespace trawl::engine {
namespace {

std::unique_ptr<Store> make_store(StoreKind kind, MemoryBudget& budget, const StoreOptions& options) {
  if (kind == StoreKind::tree) return tree_store(budget, options);
  if (kind == StoreKind::fingerprint) return fingerprint_store(budget, options);
  if (kind == StoreKind::bitstate) return bitstate_store(budget, options);
  return flat_store(budget, options);
}

Candidate candidate_for(StateView state, std::uint64_t hash = 0) {
  return {.bytes = state.data(), .size = static_cast<std::uint32_t>(state.size()), .hash = hash};
}

}  // namespace

/// A handle for a thread that is not known to be a worker.
class VisitedStates::BorrowedHandle {
 public:
  explicit BorrowedHandle(const VisitedStates& visited) : visited_(visited) {
    const std::scoped_lock lock(visited_.lending_);
    if (visited_.spare_handles_.empty()) visited_.spare_handles_.push_back(visited_.store_->handle(0));
    handle_ = std::move(visited_.spare_handles_.back());
    visited_.spare_handles_.pop_back();
  }
  ~BorrowedHandle() {
    const std::scoped_lock lock(visited_.lending_);
    visited_.spare_handles_.push_back(std::move(handle_));
  }
  Store::Handle* operator->() const { return handle_.get(); }

 private:
  const VisitedStates& visited_;
  std::unique_ptr<Store::Handle> handle_;
};

VisitedStates::VisitedStates(const SearchOptions& options, MemoryBudget& budget, WorkerPool& workers)
    : budget_(budget),
      workers_(workers),
      store_options_{.threads = workers.size(),

                     .hash_bits = options.hash_bits},
      kind_(options.store == StoreKind::automatic ? StoreKind::flat : options.store),
      may_change_(options.store == StoreKind::automatic),
      store_(make_store(kind_, budget, store_options_)),
      levels_(budget) {
  if (may_change_) budget_.hold_back(budget_.total() / 5 * 2);
  workers_.attach(store_.get());
}

VisitedStates::~VisitedStates() { workers_.attach(nullptr); }

int VisitedStates::owner(StateView state) const {
  return static_cast<int>(scale(StateHasher(store_options_.hash_bits)(state), workers_.exchange().size()));
}

void VisitedStates::settle() {
  may_change_ = false;
  budget_.hold_back(0);
}

void VisitedStates::tidy() {
  if (levels_.count() > 0) store_->retire(levels_.ids(levels_.count() - 1).begin);
  if (!may_change_) return;
  // Long states are no slower in a tree, since only their changes are looked up and little is written.
  const bool long_states =
      budget_.used() > (std::uint64_t{256} << 20) && budget_.used() > 400 * store_->size();
  if (long_states || budget_.used() > budget_.total() / 2) static_cast<void>(relieve());
}

bool VisitedStates::relieve() {
  if (!may_change_) return false;
  settle();
  const std::uint64_t flat_bytes = budget_.used();
  std::unique_ptr<Store> tree = tree_store(budget_, store_options_);
  // States that are short, or share little, are better off as they are.
  if (!copy_into(*tree) || budget_.used() - flat_bytes > flat_bytes) return true;
  workers_.attach(tree.get());
  spare_handles_.clear();
  store_ = std::move(tree);
  kind_ = StoreKind::tree;
  return true;
}

bool VisitedStates::copy_into(Store& tree) {
  std::vector<std::unique_ptr<Store::Handle>> handles(workers_.size());
  std::atomic<bool> fits = true;
  const auto copy = [&](unsigned worker, IdRange piece) {
    if (!handles[worker]) handles[worker] = tree.handle(worker);
    std::vector<Candidate> batch;
    std::array<StateId, largest_batch> ids;
    // A flat store's states stay where they are, so views of them can be collected.
    workers_.worker(worker).read(piece, [&](StateId id, StateView state) {
      batch.push_back(candidate_for(state));
      if (batch.size() < 64 && id + 1 < piece.end) return;
      if (fits && !handles[worker]->insert(batch, ids.data())) fits = false;
      batch.clear();
    });
  };
  for (std::uint64_t depth = 0; depth < levels_.count() && fits; ++depth)
    workers_.for_each(levels_.ids(depth), copy);
  workers_.for_each({levels_.states_here(), store_->size()}, copy);
  return fits;
}

bool VisitedStates::admit(const StateList& states, std::size_t first, std::size_t last) {
  const StateHasher hasher(store_options_.hash_bits);
  const auto ranks = static_cast<std::uint64_t>(workers_.exchange().size());
  const auto rank = static_cast<std::uint64_t>(workers_.exchange().rank());
  std::array<StateId, largest_batch> ids;
  while (first < last) {
    admitted_.clear();
    for (; first < last && admitted_.size() < largest_batch; ++first) {
      const std::uint64_t hash = hasher(states[first]);
      if (scale(hash, ranks) == rank) admitted_.push_back(candidate_for(states[first], hash));
    }
    while (!admitted_.empty() && !workers_.worker(0).handle().insert(admitted_, ids.data())) {
      if (!relieve()) return false;
    }
  }
  return true;
}

void VisitedStates::find(std::span<const StateView> states, StateId* ids) const {
  const BorrowedHandle handle(*this);

  std::vector<Candidate> batch;
  batch.reserve(std::min(states.size(), largest_batch));
  for (std::size_t done = 0; done < states.size(); done += batch.size()) {
    batch.clear();
    for (const StateView state : states.subspan(done, std::min(states.size() - done, largest_batch))) {
      batch.push_back(candidate_for(state));
    }
    handle->find(batch, ids + done);
  }
  const StateId stored = levels_.states_here();
  for (StateId& id : std::span(ids, states.size())) id = id < stored ? id : no_state;
}

State VisitedStates::state(StateId id) const {
  const BorrowedHandle handle(*this);
  const StateView view = handle->read({&id, 1}).front();
  return {view.begin(), view.end()};
}

}  // namespace trawl::engine
