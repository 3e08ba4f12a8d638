#include "engine/runtime/visited_states.hpp"

#include <numeric>

namespace trawl::engine {
namespace {

/// Enough states to show most values, and so few that a textbook model never pays for packing.
constexpr std::uint64_t states_before_packing = 4096;
/// Keys are stepped in batches, which narrow levels do not fill.
constexpr std::uint64_t narrowest_level_for_packing = 32;
/// A tree takes about as much room as a shorter key and its slot.
constexpr std::size_t fewest_words_worth_a_tree = 3;
/// Long states are no slower in a tree, since only their changes are looked up and little is written.
constexpr std::uint64_t long_state_bytes = 400;
constexpr std::uint64_t most_bytes_of_long_states = std::uint64_t{256} << 20;

/// All states of a store, those of its unfinished level too.
LevelSource states_of(const PartitionedStore& from) {
  struct Reader {
    std::unique_ptr<Store::Handle> handle;
    StateId next = 0;
    std::uint64_t depth = 0;
    std::vector<StateId> ids;
    std::span<const StateView> read;
  };
  return [&from,
          reader = std::make_shared<Reader>(Reader{from.store->handle(0)})]() -> std::optional<StateAtDepth> {
    auto& [handle, next, depth, ids, read] = *reader;
    if (next == from.store->size()) return std::nullopt;
    if (read.empty()) {
      ids.resize(std::min<std::uint64_t>(largest_batch, from.store->size() - next));
      std::iota(ids.begin(), ids.end(), next);
      read = handle->read(ids);
    }
    while (depth < from.levels.count() && next >= from.levels.ids(depth).end) ++depth;
    ++next;
    return StateAtDepth{depth, std::exchange(read, read.subspan(1)).front()};
  };
}

}  // namespace

/// A handle for a thread that is not known to be a worker.
class VisitedStates::BorrowedHandle {
 public:
  explicit BorrowedHandle(const VisitedStates& visited) : visited_(visited) {
    const std::scoped_lock lock(visited_.lending_);
    if (visited_.spare_handles_.empty())
      visited_.spare_handles_.push_back(visited_.current_->store->handle(0));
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

VisitedStates::VisitedStates(const Model& model, const SearchOptions& options, MemoryBudget& budget,
                             WorkerPool& workers)
    : model_(model),
      budget_(budget),
      workers_(workers),
      store_options_{.threads = workers.size(), .hash_bits = options.hash_bits},
      requested_(options.store),
      packing_open_(requested_ == StoreKind::automatic || requested_ == StoreKind::packed),
      shrinking_open_(requested_ == StoreKind::automatic) {
  adopt(std::make_unique<PartitionedStore>(packing_open_ ? StoreKind::flat : requested_, budget,
                                           store_options_, workers.exchange().size(), model));
}

VisitedStates::~VisitedStates() { workers_.attach(nullptr); }

void VisitedStates::adopt(std::unique_ptr<PartitionedStore> store) {
  workers_.attach(store.get());
  spare_handles_.clear();
  current_ = std::move(store);
  ++changes_;
  hold_back_for_tree();
}

bool VisitedStates::may_shrink() const {
  const PackedStore* const keys = current_->packed;
  return shrinking_open_ &&
         (keys != nullptr ? keys->codec().words() >= fewest_words_worth_a_tree : kind() == StoreKind::flat);
}

// The move needs room for both stores, and a tree that is worth it fits into two fifths.
void VisitedStates::hold_back_for_tree() { budget_.hold_back(may_shrink() ? budget_.total() / 5 * 2 : 0); }

void VisitedStates::settle() {
  packing_open_ = shrinking_open_ = false;
  hold_back_for_tree();
}

bool VisitedStates::is_crowded() const {
  const std::uint64_t used = budget_.used();
  const bool long_states =
      used > most_bytes_of_long_states && used > long_state_bytes * current_->store->size();
  return may_shrink() && (long_states || used > budget_.total() / 2);
}

std::unique_ptr<PartitionedStore> VisitedStates::copy_as(StoreKind kind, Stop& stop) {
  auto copy =
      std::make_unique<PartitionedStore>(kind, budget_, store_options_, workers_.exchange().size(), model_);
  LevelImport import(workers_, states_of(*current_), levels().count());
  LevelImport::Progress progress = LevelImport::Progress::more;
  while (progress == LevelImport::Progress::more) progress = import.step(*copy);
  stop = import.stop() == Stop::memory_limit ? Stop::none : import.stop();
  return progress == LevelImport::Progress::done ? std::move(copy) : nullptr;
}

Stop VisitedStates::pack_if_due() {
  if (!packing_open_ || levels().count() == 0) return Stop::none;
  const bool worthwhile = levels().states() >= states_before_packing &&
                          levels().width(levels().count() - 1) >= narrowest_level_for_packing;
  if (!worthwhile && requested_ != StoreKind::packed) return Stop::none;
  packing_open_ = false;
  budget_.hold_back(0);
  Stop stop = Stop::none;
  if (std::unique_ptr<PartitionedStore> keys = copy_as(StoreKind::packed, stop)) adopt(std::move(keys));
  hold_back_for_tree();
  return stop;
}

Stop VisitedStates::unpack() {
  for (const StoreKind kind : {StoreKind::flat, StoreKind::tree}) {
    // A flat store is taken only if it leaves room for a later move to a tree.
    budget_.hold_back(kind == StoreKind::flat ? budget_.total() / 2 : 0);
    Stop stop = Stop::none;
    std::unique_ptr<PartitionedStore> bytes = copy_as(kind, stop);
    if (stop != Stop::none) return stop;
    if (!bytes) continue;
    adopt(std::move(bytes));
    return Stop::none;
  }
  return Stop::memory_limit;
}

Stop VisitedStates::shrink() {
  if (!may_shrink()) return Stop::memory_limit;
  // The levels have been too narrow for keys to be faster, but keys are smaller too.
  if (levels().count() > 0 && std::exchange(packing_open_, false)) {
    budget_.hold_back(0);
    Stop stop = Stop::none;
    std::unique_ptr<PartitionedStore> keys = copy_as(StoreKind::packed, stop);
    if (keys) adopt(std::move(keys));
    if (kind() == StoreKind::packed || stop != Stop::none) return stop;
  }
  settle();
  const std::uint64_t before = budget_.used();
  Stop stop = Stop::none;
  std::unique_ptr<PartitionedStore> tree = copy_as(StoreKind::tree, stop);
  if (!tree) return stop;
  std::array<std::uint64_t, 2> bytes{before, budget_.used() - before};
  workers_.exchange().all_reduce(bytes, Reduce::sum);
  // States that are short, or share little, are better off as they are. Keys are also several times as fast.
  if (bytes[1] <= (kind() == StoreKind::packed ? bytes[0] / 4 * 3 : bytes[0])) adopt(std::move(tree));
  return Stop::none;
}

Stop VisitedStates::import(LevelSource source, std::uint64_t levels) {
  LevelImport import(workers_, std::move(source), levels);
  for (;;) {
    // A step cannot be done again, so it may use the reserve.
    budget_.hold_back(0);
    const LevelImport::Progress progress = import.step(*current_);
    hold_back_for_tree();
    if (progress == LevelImport::Progress::done || progress == LevelImport::Progress::stopped)
      return import.stop();
    const std::uint64_t changes = changes_;
    Stop stop = progress == LevelImport::Progress::too_wide ? unpack() : pack_if_due();
    if (stop == Stop::none && workers_.exchange().any(is_crowded())) stop = shrink();
    if (stop != Stop::none) return stop;
    if (changes_ != changes) import.route_again();
  }
}

void VisitedStates::find(std::span<const StateView> states, StateId* ids) const {
  const BorrowedHandle handle(*this);

  std::vector<Candidate> batch;
  batch.reserve(std::min(states.size(), largest_batch));
  for (std::size_t done = 0; done < states.size(); done += batch.size()) {
    batch.clear();
    for (const StateView state : states.subspan(done, std::min(states.size() - done, largest_batch))) {
      batch.push_back({.bytes = state.data(), .size = static_cast<std::uint32_t>(state.size())});
    }
    handle->find(batch, ids + done);
  }
  const StateId stored = levels().states_here();
  for (StateId& id : std::span(ids, states.size())) id = id < stored ? id : no_state;
}

State VisitedStates::state(StateId id) const {
  const BorrowedHandle handle(*this);
  const StateView view = handle->read({&id, 1}).front();
  return {view.begin(), view.end()};
}

}  // namespace trawl::engine
