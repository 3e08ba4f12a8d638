#include "engine/runtime/level_import.hpp"

#include <algorithm>

namespace trawl::engine {
namespace {

/// A portion is held about four times over, within the reserve that the budget leaves for buffers.
constexpr std::uint64_t budget_per_portion = 256;
constexpr std::uint64_t smallest_portion = 16 << 10;
constexpr std::uint64_t largest_portion = 2 << 20;

}  // namespace

LevelImport::Progress LevelImport::step(PartitionedStore& target) {
  Exchange& exchange = workers_.exchange();
  // A portion must fit into the table of whichever rank it goes to.
  if (portion_ == 0)
    portion_ = std::clamp(exchange.reduce(target.budget.total(), Reduce::least) / budget_per_portion,
                          smallest_portion, largest_portion);
  // A table that grows takes all that it can get, so the levels come first. A lack shows below.
  static_cast<void>(target.levels.make_room(levels_ - std::min(levels_, target.levels.count())));
  if (states_.next_depth() <= open_depth_) states_.read(portion_);
  if (target.packed != nullptr) {
    UnknownValues unknown;
    states_.note_unknown(target.packed->codec(), unknown);
    const PackedStore::Learning learning = target.packed->learn(std::move(unknown), exchange);
    if (learning == PackedStore::Learning::too_wide) return Progress::too_wide;
    if (learning == PackedStore::Learning::no_memory) {
      const bool can_fold = target.packed->can_fold() && target.packed->fullness() > 0;
      stop_ = exchange.any(can_fold) ? workers_.agree_on(can_fold ? target.fold({}) : Stop::none)
                                     : Stop::memory_limit;
      return stop_ == Stop::none ? Progress::more : Progress::stopped;
    }
  }
  states_.route(target);
  open_depth_ = exchange.reduce(states_.next_depth(), Reduce::least);

  Levels& levels = target.levels;
  std::vector<std::uint64_t> widths(std::min(open_depth_, levels_) - levels.count());
  std::vector<StateId> ends(widths.size());
  // A fold must know where levels end, so it cannot come in the middle of the storing.
  const bool is_full =
      target.packed != nullptr && target.packed->can_fold() && !target.packed->reserve(states_.waiting());
  const Stop folded = is_full ? target.fold({}) : Stop::none;
  bool fits = folded == Stop::none && levels.make_room(ends.size());
  for (std::size_t i = 0; fits && i <= ends.size(); ++i) {
    fits = states_.store(levels.count() + i, target);
    target.store->close_gaps();
    if (i == ends.size()) break;
    ends[i] = target.store->size();
    widths[i] = ends[i] - (i == 0 ? levels.states_here() : ends[i - 1]);
  }
  exchange.all_reduce(widths, Reduce::sum);
  stop_ = workers_.agree_on(fits ? workers_.stop_due() : folded != Stop::none ? folded : Stop::memory_limit);
  if (stop_ != Stop::none) return Progress::stopped;
  for (std::size_t i = 0; i < ends.size(); ++i) levels.add(ends[i], widths[i]);

  const bool is_done = open_depth_ == ImportedStates::no_depth;
  stop_ = workers_.agree_on(target.relieve_memory(is_done));
  return stop_ != Stop::none ? Progress::stopped : is_done ? Progress::done : Progress::more;
}

}  // namespace trawl::engine
