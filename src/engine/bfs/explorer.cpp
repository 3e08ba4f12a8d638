#include "engine/bfs/explorer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "engine/bfs/search.hpp"
#include "engine/probe/scout.hpp"

namespace trawl::engine {
namespace {

constexpr auto sync_period = std::chrono::milliseconds(4);

// A level is expanded in slices, between which the ranks can learn values, move states to disk, and so on.
// A slice should take far longer than the ranks need to agree, and yet use only a small share of the memory.
constexpr std::uint64_t smallest_slice = 1024;
constexpr std::uint64_t largest_slice_per_thread = 1 << 19;
constexpr std::uint64_t budget_per_state_of_slice = 4096;
constexpr std::uint64_t budget_per_growth_of_slice = 32;
/// The most of a table that one slice should fill, where that is all the room there is.
constexpr double fullness_per_slice = 0.25;
constexpr std::uint64_t budget_per_proviso_of_slice = 32;
/// A table outgrows the size for an early fold by the successors of one slice.
constexpr std::uint64_t slices_per_early_fold = 4;

SearchOptions with_defaults(SearchOptions options, const ModelTraits& traits, const Exchange& exchange) {
  if (options.threads == 0) options.threads = default_threads(exchange);
  if (traits.single_threaded) options.threads = 1;
  options.memory =
      options.memory == 0 ? default_memory(exchange) : std::min(options.memory, machine_memory());
  return options;
}

}  // namespace

SearchResult search(const Model& model, Exchange& exchange, const SearchOptions& options) {
  return Explorer(model, exchange, options).explore();
}

struct Explorer::LevelTotals {
  std::uint64_t new_states = 0;
  std::uint64_t transitions = 0;
  // The others count the ranks of which they are true.
  std::uint64_t gave_up = 0;
  std::uint64_t sync_due = 0;
  std::uint64_t save_due = 0;
  std::uint64_t census_due = 0;
  std::uint64_t flushing = 0;
  std::uint64_t crowded = 0;
  std::uint64_t more_slices = 0;
  std::uint64_t grew_much = 0;  ///< in the last slice
  std::uint64_t too_wide = 0;
  std::uint64_t overflowed =
      0;                        ///< its table could not take the last slice's successors, and has been folded
  std::uint64_t divisible = 0;  ///< its last slice had more than one state
  std::uint64_t unchecked = 0;  ///< some of its new states may yet turn out to be old
  std::uint64_t fold_due = 0;
  PerFault<std::uint64_t> saw;
  std::array<std::uint64_t, static_cast<std::size_t>(Stop::fault) + 1> halted{};

  [[nodiscard]] Stop halt() const {
    std::size_t reason = halted.size() - 1;
    while (reason > 0 && halted[reason] == 0) --reason;
    return static_cast<Stop>(reason);
  }
  [[nodiscard]] Faults faults() const {
    Faults faults = 0;
    for (const Fault fault : all_faults) faults |= saw[fault] != 0 ? fault_bit(fault) : 0;
    return faults;
  }
};

Explorer::Explorer(const Model& model, Exchange& exchange, SearchOptions options)
    : exchange_(exchange),
      traits_(model.traits()),
      options_(with_defaults(std::move(options), traits_, exchange)),
      stopping_(stopping_faults(options_)),
      budget_(options_.memory_covers_process
                  ? memory_for_states(options_.memory, options_.threads,
                                      StateRouter::buffer_bound(exchange.size(), options_.threads))
                  : options_.memory),
      workers_(model, exchange, options_, [this] { report_progress(); }),
      visited_(model, options_, budget_, workers_),
      narrow_levels_(workers_, visited_),
      balancer_(workers_, visited_, options_),
      slices_(workers_, visited_, traits_.expands_partially, stopping_),
      totals_{.next_milestone = options_.first_milestone},
      next_sync_(start_),
      slice_size_(smallest_slice) {
  if (options_.checkpoint) checkpointer_.emplace(model, options_, workers_, visited_);
}

SearchResult Explorer::explore() {
  if (options_.strategy == Strategy::swarm) {
    swarm(workers_, options_, budget_.total(), result_);
    result_.exact = false;
  } else {
    search_levels();
  }
  visited_.settle();
  result_.coverage = workers_.coverage(totals_.coverage);
  update_statistics(result_);
  return result_;
}

void Explorer::search_levels() {
  const bool resuming = checkpointer_ && checkpointer_->can_resume();
  Ending ending = resuming ? resume() : store_initial_states();
  while (!ending) {
    ending = between_levels();
    if (!ending) ending = advance();
  }
  if (checkpointer_) checkpointer_->finish_save();
  totals_.explored = *ending == Stop::none;
  if (checkpointer_ && *ending >= Stop::state_limit && *ending <= Stop::interrupted) {
    // A run that could not even load the checkpoint has nothing to add to it.
    result_.saved = (resuming && levels().count() == 0) || checkpointer_->save(totals_);
  }
  result_.stop = totals_.explored && totals_.gave_up ? Stop::gave_up : *ending;
  result_.complete = result_.stop == Stop::none;
  result_.exact = visited_.exact();
  result_.states = levels().states();
  result_.transitions = totals_.transitions;
  result_.depth = progress().depth;
  constexpr std::uint64_t most_sums = 200;
  result_.levels_per_sum = std::max<std::uint64_t>(1, (levels().count() + most_sums - 1) / most_sums);
  for (std::uint64_t depth = 0; depth < levels().count(); ++depth) {
    if (depth % result_.levels_per_sum == 0) result_.level_sums.push_back(0);
    result_.level_sums.back() += levels().width(depth);
  }
  result_.findings = totals_.findings;
  result_.imbalance = imbalance_.ratio();
}

Explorer::Ending Explorer::resume() {
  if (const Stop stop = checkpointer_->resume(totals_); stop != Stop::none) return stop;
  result_.resumed_states = levels().states();
  // The run that saved may have been told to go on past this.
  if ((stopping_ & ~sought()) != 0) return Stop::fault;
  return totals_.explored ? Ending(Stop::none) : std::nullopt;
}

Explorer::Ending Explorer::store_initial_states() {
  for (;;) {
    WorkerPool::Outcome outcome = workers_.run({.kind = Round::Kind::initial, .range = {0, 1}});
    outcome.tally.transitions = 0;
    const LevelTotals level = add_up(outcome.tally, outcome.halt, {});
    if ((level.faults() & sought()) != 0 && record(Tracer(workers_, visited_).initial_faults(sought()))) {
      return Stop::fault;
    }
    if (level.halt() == Stop::none) return close_level(level);
    if (level.halt() != Stop::memory_limit) return level.halt();
    if (const Stop stop = visited_.shrink(); stop != Stop::none) return stop;
  }
}

Explorer::Ending Explorer::between_levels() {
  if (std::exchange(sync_due_, false)) {
    options_.on_sync();
    next_sync_ = Clock::now() + sync_period;
  }
  if (levels().states() >= totals_.next_milestone) {
    if (const Ending ending = pass_milestone()) return ending;
  }
  if (options_.max_states != 0 && levels().states() > options_.max_states) return Stop::state_limit;
  if (options_.max_depth && levels().count() - 1 > *options_.max_depth) return Stop::depth_limit;
  if (checkpointer_ && !flushing_) checkpointer_->finish_save();
  if (std::exchange(save_due_, false)) checkpointer_->begin_save(totals_);
  Stop stop = visited_.pack_if_due();
  if (stop == Stop::none) stop = balancer_.review();
  if (stop == Stop::none && std::exchange(crowded_, false) && exchange_.any(visited_.is_crowded()))
    stop = visited_.shrink();
  return stop == Stop::none ? Ending() : stop;
}

Explorer::Ending Explorer::pass_milestone() {
  // Milestones double, so all scouts together look at twice this share of the search's edges.
  constexpr std::uint64_t share = 256;
  constexpr std::uint64_t fewest = 5;
  if (options_.scout && stopping_ != 0) {
    const std::uint64_t effort = totals_.transitions / share;
    const DfsProbe first{.seed = options_.seed,
                         .number = totals_.probes,
                         .effort = std::clamp<std::uint64_t>(
                             effort / fewest, totals_.probes == 0 ? 1 << 14 : 1 << 12, 1 << 19),
                         .table_bytes = 1 << 20,
                         .sought = stopping_};
    const std::uint64_t count = std::max(fewest, effort / first.effort);
    ProbeReport report = send_scouts(workers_, first, count, false);
    // Scouts that were recalled must go again after a resume, and what the others saw may not be the first.
    if (const Stop due = workers_.agree_on(workers_.stop_due()); due != Stop::none) return due;
    if (report.hit) {
      totals_.findings[report.hit->fault] = {std::move(report.hit->path), false};
      return Stop::fault;
    }
    totals_.probes += count;
  }
  if (options_.on_milestone && options_.on_milestone(progress())) return Stop::asked;
  totals_.next_milestone = 2 * levels().states();
  return std::nullopt;
}

Explorer::Ending Explorer::advance() {
  if (exchange_.size() == 1 || !visited_.exact()) return expand_level();
  // A stretch must end where between_levels() has something to do.
  const std::uint64_t states = options_.max_states == 0
                                   ? totals_.next_milestone
                                   : std::min(totals_.next_milestone - 1, options_.max_states) + 1;
  const NarrowLevels::Stretch stretch = narrow_levels_.run({
      .levels = options_.max_depth
                    ? std::min<std::uint64_t>(*options_.max_depth - progress().depth, 1 << 30) + 1
                    : 1 << 30,
      .states = states - levels().states(),
      .sought = sought(),
  });
  return stretch.steps.empty() ? expand_level() : take_stretch(stretch);
}

Explorer::Ending Explorer::take_stretch(const NarrowLevels::Stretch& stretch) {
  const std::uint64_t levels_before = levels().count();
  const std::size_t steps = stretch.steps.size();
  // The last step may have found no new state, and then ends the search.
  const bool exhausted = stretch.steps.back().end == (steps == 1 ? 0 : stretch.steps[steps - 2].end);
  // All ranks have all of the states, and each brings a share of them.
  auto next = static_cast<std::size_t>(exchange_.rank());
  std::size_t step = 0;
  const auto share = [&]() -> std::optional<StateAtDepth> {
    while (step < steps && next >= stretch.steps[step].end) ++step;
    if (step == steps) return std::nullopt;
    return StateAtDepth{levels_before + step, stretch.states[std::exchange(next, next + exchange_.size())]};
  };
  const Stop stop =
      visited_.import(*imported_bytes(workers_, share), levels_before + steps - (exhausted ? 1 : 0));
  if (stop != Stop::none) {
    levels().truncate(levels_before);
    return stop;
  }
  for (const NarrowLevels::Level& taken : stretch.steps) totals_.transitions += taken.transitions;
  if (exhausted) return Stop::none;
  const Stop halt = add_up({}, workers_.stop_due(), {}).halt();
  return halt == Stop::none ? Ending() : halt;
}

Explorer::Ending Explorer::expand_level() {
  const LevelTotals level = expand_slices();
  if (const Faults seen = level.faults() & sought(); seen != 0) {
    // A round that halts sees some of the level's faults by chance, so then all kinds are looked for.
    const Faults kinds = (seen & stopping_) != 0 ? sought() : seen;
    if (record(Tracer(workers_, visited_).faults_at(levels().count() - 1, kinds))) return Stop::fault;
    if ((seen & sought()) != 0) throw std::runtime_error("a fault is gone when its level is expanded again");
  }
  if (level.halt() == Stop::none) return close_level(level);
  if (level.halt() != Stop::memory_limit) return level.halt();
  // With another store or more memory, the level is done again. What it has stored so far stays.
  workers_.forget_recent();
  crowded_ = false;
  const Stop stop = level.too_wide != 0 ? visited_.unpack() : visited_.shrink();
  return stop == Stop::none ? Ending() : stop;
}

Explorer::LevelTotals Explorer::expand_slices() {
  const IdRange frontier = levels().ids(levels().count() - 1);
  imbalance_.add(frontier.size(), levels().width(levels().count() - 1));
  Tally tally;
  std::uint64_t new_states_at_overflow = no_state;
  for (StateId done = frontier.begin;;) {
    const IdRange slice{done, std::min(frontier.end, done + slice_size_)};
    Tally with_slice = tally;
    LevelTotals level = expand_slice(slice, frontier.end, with_slice);
    if (level.halt() != Stop::none) return level;
    if (level.overflowed != 0) {
      if (level.divisible == 0 &&
          std::exchange(new_states_at_overflow, level.new_states) == level.new_states) {
        level.halted[static_cast<std::size_t>(Stop::memory_limit)] = 1;
        return level;
      }
      slice_size_ = slice.size() / 4 + 1;
      workers_.forget_recent();
      continue;
    }
    if (level.grew_much != 0) {
      slice_size_ = std::max(std::min(slice_size_, smallest_slice), slice_size_ / 2);
    } else if (level.more_slices != 0) {
      slice_size_ = std::min(2 * slice_size_, largest_slice());
    }
    tally = with_slice;
    done = slice.end;
    if (level.more_slices != 0) continue;
    return level.unchecked == 0 ? level : add_up(tally, visited_.current().relieve_memory(true), {});
  }
}

Explorer::LevelTotals Explorer::expand_slice(IdRange slice, StateId stored, Tally& tally) {
  const PackedStore* const keys = visited_.packed();
  const bool may_fold = keys != nullptr && keys->can_fold();
  const std::uint64_t used = budget_.used();
  const double fullness = may_fold ? keys->fullness() : 0;
  const SliceExpander::Outcome outcome = slices_.expand(slice, stored);
  tally.add(outcome.tally);

  const bool grew_much = may_fold
                             ? std::max(outcome.fullness, keys->fullness()) > fullness + fullness_per_slice ||
                                   outcome.proviso_bytes > budget_.total() / budget_per_proviso_of_slice
                             : budget_.used() > used + budget_.total() / budget_per_growth_of_slice;
  const bool overflowed = may_fold && outcome.halt == Stop::memory_limit && !outcome.too_wide;
  const bool starves_levels = may_fold && outcome.halt == Stop::none && !levels().make_room();
  Stop halt = overflowed || starves_levels ? visited_.current().fold(slice) : outcome.halt;
  if (halt == Stop::none && keys == nullptr) halt = visited_.current().relieve_memory(false);
  const auto totals_with = [&](Stop stop) {
    return add_up(tally, stop,
                  {.more_slices = slice.end < stored,
                   .grew_much = grew_much,
                   .too_wide = outcome.too_wide && stop == Stop::memory_limit,
                   .overflowed = overflowed,
                   .divisible = slice.size() > 1,
                   .unchecked = keys != nullptr && keys->has_unchecked_keys(),
                   .fold_due = keys != nullptr && keys->should_fold()});
  };
  const LevelTotals level = totals_with(halt);
  if (level.fold_due == 0 || level.halt() != Stop::none) return level;
  return totals_with(keys->should_join_fold() ? visited_.current().fold(slice) : Stop::none);
}

std::uint64_t Explorer::largest_slice() {
  // The proviso then needs a reading of the files for each slice.
  const PackedStore* const keys = visited_.packed();
  if (keys != nullptr && keys->detects_duplicates_late() && traits_.expands_partially)
    return budget_.total() / budget_per_proviso_of_slice;
  const std::optional<std::uint64_t> early_fold = keys != nullptr ? keys->keys_of_early_fold() : std::nullopt;
  return std::clamp(std::min(budget_.total() / budget_per_state_of_slice,
                             early_fold.value_or(no_state) / slices_per_early_fold),
                    smallest_slice, largest_slice_per_thread * workers_.size());
}

Explorer::LevelTotals Explorer::add_up(const Tally& tally, Stop halt, LevelTotals mine) {
  if (!levels().make_room()) halt = std::max(halt, Stop::memory_limit);
  mine.new_states = visited_.store().size() - levels().states_here();
  mine.transitions = tally.transitions;
  mine.save_due = checkpointer_ && checkpointer_->due() ? 1 : 0;
  mine.census_due = census_.is_due() ? 1 : 0;
  mine.flushing = checkpointer_ && checkpointer_->is_flushing() ? 1 : 0;
  mine.crowded = visited_.is_crowded() ? 1 : 0;
  mine.gave_up = tally.edge_flags & edge_flag::gave_up;
  mine.sync_due = options_.on_sync && Clock::now() >= next_sync_ ? 1 : 0;
  for (const Fault fault : all_faults) mine.saw[fault] = tally.faults() & fault_bit(fault);
  mine.halted[static_cast<std::size_t>(halt)] = 1;

  auto words = std::bit_cast<std::array<std::uint64_t, sizeof(LevelTotals) / sizeof(std::uint64_t)>>(mine);
  exchange_.all_reduce(words, Reduce::sum);
  const auto level = std::bit_cast<LevelTotals>(words);
  if (level.census_due != 0) census_.take();
  save_due_ = level.save_due != 0;
  flushing_ = level.flushing != 0;
  sync_due_ = level.sync_due != 0;
  crowded_ = level.crowded != 0;
  return level;
}

bool Explorer::record(PerFault<std::optional<Path>> paths) {
  bool stop = false;
  for (const Fault fault : all_faults) {
    if (!paths[fault]) continue;
    totals_.findings[fault] = {std::move(*paths[fault]), true};
    stop = stop || (stopping_ & fault_bit(fault)) != 0;
  }
  return stop;
}

Explorer::Ending Explorer::close_level(const LevelTotals& level) {
  totals_.transitions += level.transitions;
  totals_.gave_up = totals_.gave_up || level.gave_up != 0;
  if (level.new_states == 0) return Stop::none;
  levels().add(visited_.store().size(), level.new_states);
  if (PackedStore* const keys = visited_.packed()) keys->foresee(states_to_come(levels()) / exchange_.size());
  return std::nullopt;
}

Progress Explorer::progress() const {
  Progress now{.states = result_.states,
               .transitions = result_.transitions,
               .depth = result_.depth,
               .store_bytes = budget_.used() * static_cast<std::uint64_t>(exchange_.size()),
               .seconds = std::chrono::duration<double>(Clock::now() - start_).count()};
  if (levels().count() > 0) {
    now.states = levels().states();
    now.transitions = totals_.transitions;
    now.depth = levels().count() - 1;
    now.frontier = levels().width(now.depth);
    now.growth = recent_growth(levels());
  }
  std::tie(now.fullest_bytes, now.fullest_budget) = census_.fullest();
  return now;
}

void Explorer::report_progress() {
  if (!options_.on_progress) return;
  const auto ranks = static_cast<std::uint64_t>(exchange_.size());
  Progress now = progress();
  now.states += (visited_.store().size() - levels().states_here()) * ranks;
  options_.on_progress(now);
}

void Explorer::update_statistics(SearchResult& result) {
  struct Report {
    RankStatistics statistics;
    double seconds;
    double saving_seconds;
    double misses;
    std::uint64_t spilled;
    std::uint64_t memory;
    unsigned threads;
    StoreKind store;
  };
  Report mine{workers_.statistics(Clock::now() - start_),
              progress().seconds,
              checkpointer_ ? std::chrono::duration<double>(checkpointer_->time_saving()).count() : 0,
              visited_.store().expected_misses(),
              visited_.spill_space().peak,
              options_.memory,
              workers_.size(),
              visited_.kind()};
  mine.statistics.states = levels().states_here();
  mine.statistics.store_bytes = budget_.used();

  result.ranks.clear();
  result.store_bytes = 0;
  result.expected_misses = 0;
  result.spilled_bytes = 0;
  result.spill_folder = visited_.spill_space().folder;
  for (const Bytes& bytes : exchange_.all_gather(std::as_bytes(std::span(&mine, 1)))) {
    const auto report = Unpacker(bytes).get<Report>();
    if (result.ranks.empty()) {
      result.seconds = report.seconds;
      result.saving_seconds = report.saving_seconds;
      result.memory_limit = report.memory;
      result.threads = report.threads;
      result.store = options_.strategy == Strategy::swarm ? StoreKind::bitstate : report.store;
    }
    result.ranks.push_back(report.statistics);
    result.store_bytes += report.statistics.store_bytes;
    result.expected_misses += report.misses;
    result.spilled_bytes += report.spilled;
    if (report.store == StoreKind::compact) result.store = report.store;
  }
  // Equal fingerprints go to the same rank, so each rank has only its share of the possible ones.
  if (result.store == StoreKind::fingerprint && visited_.packed() == nullptr)
    result.expected_misses *= exchange_.size();
}

}  // namespace trawl::engine
