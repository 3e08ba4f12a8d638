#include "engine/runtime/visited_states.hpp"

#include <numeric>
#include <utility>

namespace trawl::engine {
namespace {

/// Enough states to show most values, and so few that a textbook model never pays for packing.
constexpr std::uint64_t states_before_packing = 4096;
/// Keys are stepped in batches, which narrow levels do not fill.
constexpr std::uint64_t narrowest_level_for_packing = 32;
/// Long states are no slower in a tree, since only their changes are looked up and little is written.
constexpr std::uint64_t long_state_bytes = 400;
constexpr std::uint64_t most_bytes_of_long_states = std::uint64_t{256} << 20;

/// All states of a store, those of its unfinished level too.
std::function<std::optional<StateAtDepth>()> states_of(const PartitionedStore& from) {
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

/// The keys of its finished levels.
std::function<std::optional<KeysAtDepth>()> keys_of(const PartitionedStore& from) {
  struct Reader {
    PackedStore::Reader reader;
    StateId next = 0;
    std::vector<KeyWord> keys;
  };
  return [&from, held = std::make_shared<Reader>(
                     Reader{PackedStore::Reader(*from.packed)})]() -> std::optional<KeysAtDepth> {
    auto& [reader, next, keys] = *held;
    if (next == from.levels.states_here()) return std::nullopt;
    const std::uint64_t depth = from.levels.depth_of(next);
    const IdRange ids{next, std::min(from.levels.ids(depth).end, next + KeyTable::largest_batch)};
    keys.resize(ids.size() * from.packed->words());
    reader.read_logged(ids, keys.data());
    next = ids.end;
    return KeysAtDepth{depth, keys};
  };
}

std::string spill_folder_for(const SearchOptions& options) {
  return options.spill_folder.empty() && options.checkpoint ? options.checkpoint->folder
                                                            : options.spill_folder;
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
      requested_(options.store),
      spill_{.folder = spill_folder_for(options),
             .is_named = !options.spill_folder.empty(),
             .limit = options.spill_limit},
      store_options_{.threads = workers.size(),
                     .hash_bits = options.hash_bits,
                     .requested = requested_,
                     .folding = options.folding,
                     .spill = &spill_,
                     .runner = &workers,
                     .ranks = static_cast<unsigned>(workers.exchange().size())},
      packing_open_(requested_ != StoreKind::flat && requested_ != StoreKind::tree),
      shrinking_open_(packing_open_ && requested_ != StoreKind::packed) {
  adopt(empty_store(packing_open_ ? StoreKind::flat : requested_));
}

VisitedStates::~VisitedStates() { workers_.attach(nullptr); }

StoreKind VisitedStates::kind() const {
  if (!exact()) return requested_;
  return current_->packed != nullptr && current_->packed->has_folded() ? StoreKind::compact : current_->kind;
}

std::unique_ptr<PartitionedStore> VisitedStates::empty_store(StoreKind kind) {
  const int ranks = workers_.exchange().size();
  if (kind != StoreKind::packed)
    return std::make_unique<PartitionedStore>(kind, budget_, store_options_, ranks);
  return std::make_unique<PartitionedStore>(std::make_shared<KeyCodec>(model_.layout()), KeyClasses(),
                                            budget_, store_options_, ranks);
}

void VisitedStates::adopt(std::unique_ptr<PartitionedStore> store) {
  workers_.attach(store.get());
  spare_handles_.clear();
  current_ = std::move(store);
  hold_back_for_move();
}

bool VisitedStates::may_shrink() const { return shrinking_open_ && current_->kind == StoreKind::flat; }

// The move needs room for both stores, and one that is worth it fits into two fifths.
void VisitedStates::hold_back_for_move() { budget_.hold_back(may_shrink() ? budget_.total() / 5 * 2 : 0); }

void VisitedStates::settle() {
  packing_open_ = shrinking_open_ = false;
  hold_back_for_move();
}

bool VisitedStates::is_crowded() const {
  const std::uint64_t used = budget_.used();
  const bool long_states =
      used > most_bytes_of_long_states && used > long_state_bytes * current_->store->size();
  // States that are still to be packed lie in narrow levels, whose ends a move needs twice.
  return may_shrink() && (long_states || used > budget_.total() / (packing_open_ ? 4 : 2));
}

std::unique_ptr<PartitionedStore> VisitedStates::filled(std::unique_ptr<PartitionedStore> copy,
                                                        ImportedStates& states, Stop& stop) {
  LevelImport import(workers_, states, levels().count());
  LevelImport::Progress progress = LevelImport::Progress::more;
  while (progress == LevelImport::Progress::more) progress = import.step(*copy);
  stop = import.stop() == Stop::memory_limit ? Stop::none : import.stop();
  return progress == LevelImport::Progress::done ? std::move(copy) : nullptr;
}

bool VisitedStates::move_to(StoreKind kind, Stop& stop) {
  const std::uint64_t before = budget_.used();
  std::unique_ptr<PartitionedStore> copy =
      filled(empty_store(kind), *imported_bytes(workers_, states_of(*current_)), stop);
  if (copy && kind == StoreKind::tree && current_->kind == StoreKind::flat) {
    std::array<std::uint64_t, 2> bytes{before, budget_.used() - before};
    workers_.exchange().all_reduce(bytes, Reduce::sum);
    // States that are short, or share little, are better off as they are.
    if (bytes[1] > bytes[0]) copy.reset();
  }
  const bool moves = copy != nullptr;
  changes_ += moves ? 1 : 0;
  if (moves) adopt(std::move(copy));
  hold_back_for_move();
  return moves;
}

Stop VisitedStates::pack_if_due() {
  if (!packing_open_ || levels().count() == 0) return Stop::none;
  const bool worthwhile = levels().states() >= states_before_packing &&
                          levels().width(levels().count() - 1) >= narrowest_level_for_packing;
  const bool demanded = requested_ == StoreKind::packed || requested_ == StoreKind::compact ||
                        store_options_.folding != Folding::when_due;
  return worthwhile || demanded ? pack() : Stop::none;
}

Stop VisitedStates::pack() {
  packing_open_ = false;
  budget_.hold_back(0);
  Stop stop = Stop::none;
  return move_to(StoreKind::packed, stop) || stop != Stop::none || exact() ? stop : shrink();
}

void VisitedStates::start_packed(const KeyDictionary& dictionary) {
  if (!std::exchange(packing_open_, false)) return;
  adopt(std::make_unique<PartitionedStore>(std::make_shared<KeyCodec>(model_.layout(), dictionary),
                                           KeyClasses(), budget_, store_options_,
                                           workers_.exchange().size()));
}

Stop VisitedStates::unpack() {
  Stop stop = Stop::none;
  if (exact()) {
    // A flat store is taken only if it leaves room for a later move to a tree.
    budget_.hold_back(budget_.total() / 2);
    if (move_to(StoreKind::flat, stop) || stop != Stop::none) return stop;
  }
  return move_to(exact() ? StoreKind::tree : requested_, stop) || stop != Stop::none ? stop
                                                                                     : Stop::memory_limit;
}

Stop VisitedStates::shrink() {
  if (!may_shrink()) return Stop::memory_limit;
  // The levels have been too narrow for keys to be faster, but keys are smaller too.
  if (packing_open_ && levels().count() > 0) {
    if (const Stop stop = pack(); stop != Stop::none || !may_shrink()) return stop;
  }
  settle();
  Stop stop = Stop::none;
  static_cast<void>(move_to(exact() ? StoreKind::tree : requested_, stop));
  return stop;
}

Stop VisitedStates::repartition(KeyClasses classes) {
  Stop stop = Stop::none;
  // The copy may have all of its states where the original has few, and should not need to fold for lack of
  // room.
  const bool is_tight = budget_.used() > budget_.total() / 4 || packed()->has_folded();
  if (workers_.exchange().any(is_tight)) return stop;
  auto empty = std::make_unique<PartitionedStore>(packed()->shared_codec(), std::move(classes), budget_,
                                                  store_options_, workers_.exchange().size());
  empty->packed->expect(levels().states() / static_cast<std::uint64_t>(workers_.exchange().size()));
  if (auto copy =
          filled(std::move(empty), *imported_keys(workers_, packed()->words(), keys_of(*current_)), stop))
    adopt(std::move(copy));
  return stop;
}

Stop VisitedStates::import(ImportedStates& states, std::uint64_t levels) {
  LevelImport import(workers_, states, levels);
  for (;;) {
    // A step cannot be done again, so it may use the reserve.
    budget_.hold_back(0);
    const LevelImport::Progress progress = import.step(*current_);
    hold_back_for_move();
    if (progress == LevelImport::Progress::done || progress == LevelImport::Progress::stopped)
      return import.stop();
    const std::uint64_t changes = changes_;
    Stop stop = progress == LevelImport::Progress::too_wide ? unpack() : pack_if_due();
    if (stop == Stop::none && workers_.exchange().any(is_crowded())) stop = shrink();
    if (stop != Stop::none) return stop;
    if (changes_ != changes) states.route_again();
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

std::optional<StateId> VisitedStates::find_in_levels(StateView state) const {
  StateId id = no_state;
  if (const PackedStore* const keys = current_->packed; keys != nullptr && keys->folded() != nullptr) {
    KeyBuffer key;
    if (keys->codec().pack(state, key.data())) keys->find_logged(key.data(), 1, &id);
    return id < levels().states_here() ? std::optional(levels().ids(0).begin + id) : std::nullopt;
  }
  StateList with_slack;
  with_slack.add(state);
  const StateView view = with_slack[0];
  find({&view, 1}, &id);
  return id == no_state ? std::nullopt : std::optional(id);
}

State VisitedStates::state(StateId id) const {
  const BorrowedHandle handle(*this);
  const StateView view = handle->read({&id, 1}).front();
  return {view.begin(), view.end()};
}

}  // namespace trawl::engine
