#include "engine/runtime/level_import.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

namespace trawl::engine {
namespace {

constexpr std::uint64_t no_depth = ~std::uint64_t{0};
/// A portion is held about four times over, within the reserve that the budget leaves for buffers.
constexpr std::uint64_t budget_per_portion = 256;
constexpr std::uint64_t smallest_portion = 32 << 10;
constexpr std::uint64_t largest_portion = 2 << 20;
constexpr std::size_t bytes_per_listed_state = 24;

}  // namespace

LevelImport::LevelImport(WorkerPool& workers, LevelSource source, std::uint64_t levels)
    : workers_(workers),
      exchange_(workers.exchange()),
      source_(std::move(source)),
      levels_(levels),
      next_(source_()) {}

LevelImport::Progress LevelImport::step(PartitionedStore& target) {
  read(std::clamp(target.budget.total() / budget_per_portion, smallest_portion, largest_portion));
  if (target.packed != nullptr) {
    UnknownValues unknown;
    for (std::size_t i = 0; i < unrouted_.states.size(); ++i)
      target.packed->codec().note_unknown(unrouted_.states[i], unknown);
    const PackedStore::Learning learning = target.packed->learn(std::move(unknown), exchange_);
    if (learning == PackedStore::Learning::too_wide) return Progress::too_wide;
    stop_ = learning == PackedStore::Learning::no_memory ? Stop::memory_limit : Stop::none;
    if (stop_ != Stop::none) return Progress::stopped;
  }
  route(target.partition);
  open_depth_ = exchange_.reduce(next_ ? next_->depth : no_depth, Reduce::least);

  Levels& levels = target.levels;
  std::vector<StateId> ends;
  const bool fits = store_up_to(open_depth_, target, ends) && levels.make_room(ends.size());
  ends.resize(std::min(open_depth_, levels_) - levels.count());
  stop_ = workers_.agree_on(fits ? workers_.stop_due() : Stop::memory_limit);
  if (stop_ != Stop::none) return Progress::stopped;
  std::vector<std::uint64_t> widths(ends.size());
  for (std::size_t i = 0; i < ends.size(); ++i)
    widths[i] = ends[i] - (i == 0 ? levels.states_here() : ends[i - 1]);
  exchange_.all_reduce(widths, Reduce::sum);
  for (std::size_t i = 0; i < ends.size(); ++i) levels.add(ends[i], widths[i]);
  return open_depth_ == no_depth ? Progress::done : Progress::more;
}

void LevelImport::route_again() {
  for (std::size_t i = 0; i < waiting_.states.size(); ++i)
    unrouted_.add(waiting_.depths[i], waiting_.states[i]);
  waiting_ = {};
}

void LevelImport::read(std::size_t bytes) {
  if (next_ && next_->depth > open_depth_) return;
  const StateList& states = unrouted_.states;
  for (; next_ && states.bytes() + bytes_per_listed_state * states.size() < bytes; next_ = source_())
    unrouted_.add(next_->depth, next_->state);
}

void LevelImport::route(const Partition& partition) {
  std::vector<Bytes> outgoing(exchange_.size());
  for (std::size_t i = 0; i < unrouted_.states.size(); ++i) {
    const int owner = partition.owner(unrouted_.states[i]);
    if (owner == exchange_.rank()) {
      waiting_.add(unrouted_.depths[i], unrouted_.states[i]);
      continue;
    }
    Packer out(outgoing[owner]);
    out.put(unrouted_.depths[i]);
    out.put_bytes(unrouted_.states[i]);
  }
  unrouted_.states.truncate(0);
  unrouted_.depths.clear();
  for (const Bytes& message : exchange_.all_to_all(std::move(outgoing))) {
    for (Unpacker in(message); !in.done();) {
      const auto depth = in.get<std::uint64_t>();
      waiting_.add(depth, in.get_bytes());
    }
  }
}

bool LevelImport::store_up_to(std::uint64_t last_depth, PartitionedStore& target,
                              std::vector<StateId>& ends) {
  std::vector<std::uint32_t> order(waiting_.depths.size());
  std::iota(order.begin(), order.end(), 0);
  const auto depth_of = [&](std::uint32_t i) { return waiting_.depths[i]; };
  if (!std::ranges::is_sorted(waiting_.depths)) std::ranges::sort(order, {}, depth_of);

  std::vector<std::unique_ptr<Store::Handle>> handles(workers_.size());
  std::atomic<bool> fits = true;
  const std::function<void(unsigned, IdRange)> insert = [&](unsigned worker, IdRange positions) {
    if (!handles[worker]) handles[worker] = target.store->handle(worker);
    std::vector<Candidate> batch;
    std::array<StateId, largest_batch> ids;
    for (std::size_t at = positions.begin; at < positions.end && fits; batch.clear()) {
      for (; at < positions.end && batch.size() < largest_batch; ++at) {
        const StateView state = waiting_.states[order[at]];
        batch.push_back({.bytes = state.data(), .size = static_cast<std::uint32_t>(state.size())});
      }
      if (!handles[worker]->insert(batch, ids.data())) fits = false;
    }
  };
  std::size_t done = 0;
  for (std::uint64_t depth = target.levels.count(); depth <= std::min(last_depth, levels_) && fits; ++depth) {
    const auto end =
        static_cast<std::size_t>(std::ranges::upper_bound(order, depth, {}, depth_of) - order.begin());
    workers_.for_each({std::exchange(done, end), end}, insert);
    target.store->close_gaps();
    ends.push_back(target.store->size());
  }

  DepthList later;
  for (const std::uint32_t i : std::span(order).subspan(done)) later.add(depth_of(i), waiting_.states[i]);
  waiting_ = std::move(later);
  return fits;
}

}  // namespace trawl::engine
