#include "engine/bfs/explorer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "engine/bfs/search.hpp"
#include "engine/probe/scout.hpp"

namespace trawl::engine {
namespace {

constexpr auto sync_period = std::chrono::milliseconds(4);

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
  std::uint64_t flushing = 0;
  std::uint64_t found_memory = 0;  ///< after running out, so the level must be done again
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
      visited_(options_, budget_, workers_),
      levels_(visited_.levels()),
      narrow_levels_(workers_, visited_),
      totals_{.next_milestone = options_.first_milestone},
      next_sync_(start_) {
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
  proviso_.reset();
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
    result_.saved = (resuming && levels_.count() == 0) || checkpointer_->save(totals_);
  }
  result_.stop = totals_.explored && totals_.gave_up ? Stop::gave_up : *ending;
  result_.complete = result_.stop == Stop::none;
  result_.exact = visited_.exact();
  result_.states = levels_.states();
  result_.transitions = totals_.transitions;
  result_.depth = progress().depth;
  constexpr std::uint64_t most_sums = 200;
  result_.levels_per_sum = std::max<std::uint64_t>(1, (levels_.count() + most_sums - 1) / most_sums);
  for (std::uint64_t depth = 0; depth < levels_.count(); ++depth) {
    if (depth % result_.levels_per_sum == 0) result_.level_sums.push_back(0);
    result_.level_sums.back() += levels_.width(depth);
  }
  result_.findings = totals_.findings;
}

Explorer::Ending Explorer::resume() {
  if (const Stop stop = checkpointer_->resume(totals_); stop != Stop::none) return stop;
  result_.resumed_states = levels_.states();
  // The run that saved may have been told to go on past this.
  if ((stopping_ & ~sought()) != 0) return Stop::fault;
  return totals_.explored ? Ending(Stop::none) : std::nullopt;
}

Explorer::Ending Explorer::store_initial_states() {
  for (;;) {
    WorkerPool::Outcome outcome = workers_.run({.kind = Round::Kind::initial, .range = {0, 1}});
    outcome.tally.transitions = 0;
    const LevelTotals census = take_census(outcome);
    if ((census.faults() & sought()) != 0 && record(Tracer(workers_, visited_).initial_faults(sought()))) {
      return Stop::fault;
    }
    if (census.halt() != Stop::none) return census.halt();
    if (census.found_memory == 0) return close_level(census);
  }
}

Explorer::Ending Explorer::between_levels() {
  if (std::exchange(sync_due_, false)) {
    options_.on_sync();
    next_sync_ = Clock::now() + sync_period;
  }
  if (levels_.states() >= totals_.next_milestone) {
    if (const Ending ending = pass_milestone()) return ending;
  }
  if (options_.max_states != 0 && levels_.states() > options_.max_states) return Stop::state_limit;
  if (options_.max_depth && levels_.count() - 1 > *options_.max_depth) return Stop::depth_limit;
  if (checkpointer_ && !flushing_) checkpointer_->finish_save();
  if (std::exchange(save_due_, false)) checkpointer_->begin_save(totals_);
  visited_.tidy();
  return std::nullopt;
}

Explorer::Ending Explorer::pass_milestone() {
  // Milestones double, so all scouts together look at twice this share of the search's edges.
  constexpr std::uint64_t share = 96;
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
    const std::uint64_t due =
        exchange_.reduce(static_cast<std::uint64_t>(workers_.stop_due()), Reduce::greatest);
    if (due != 0) return static_cast<Stop>(due);
    if (report.hit) {
      totals_.findings[report.hit->fault] = {std::move(report.hit->path), false};
      return Stop::fault;
    }
    totals_.probes += count;
  }
  if (options_.on_milestone && options_.on_milestone(progress())) return Stop::asked;
  totals_.next_milestone = 2 * levels_.states();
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
      .states = states - levels_.states(),
      .sought = sought(),
  });
  return stretch.steps.empty() ? expand_level() : take_stretch(stretch);
}

Explorer::Ending Explorer::take_stretch(const NarrowLevels::Stretch& stretch) {
  const std::uint64_t levels_before = levels_.count();
  std::uint64_t transitions = 0;
  std::size_t first = 0;
  bool fits = true;
  bool exhausted = false;
  for (const NarrowLevels::Step& step : stretch.steps) {
    transitions += step.transitions;
    exhausted = step.end == first;
    fits = visited_.prepare_level() && visited_.admit(stretch.states, first, step.end);
    if (exhausted || !fits) break;
    levels_.add(visited_.store().size(), step.end - first);
    first = step.end;
  }
  if (exchange_.any(!fits)) {
    levels_.truncate(levels_before);
    return Stop::memory_limit;
  }
  totals_.transitions += transitions;
  if (exhausted) return Stop::none;
  const Stop halt = take_census({.halt = workers_.stop_due()}).halt();
  return halt == Stop::none ? Ending() : halt;
}

Explorer::Ending Explorer::expand_level() {
  const LevelTotals census = take_census(sweep_level());
  if (const Faults seen = census.faults() & sought(); seen != 0) {
    // A round that halts sees some of the level's faults by chance, so then all kinds are looked for.
    const Faults kinds = (seen & stopping_) != 0 ? sought() : seen;
    if (record(Tracer(workers_, visited_).faults_at(levels_.count() - 1, kinds))) return Stop::fault;
    if ((seen & sought()) != 0) throw std::runtime_error("a fault is gone when its level is expanded again");
  }
  if (census.halt() != Stop::none) return census.halt();
  if (census.found_memory == 0) return close_level(census);
  workers_.forget_sent();
  return std::nullopt;
}

WorkerPool::Outcome Explorer::sweep_level() {
  const IdRange frontier = levels_.ids(levels_.count() - 1);
  Round round{.range = frontier, .stored = frontier.end, .stopping = stopping_};
  if (!traits_.expands_partially) return workers_.run(round);

  // The level rule: whether a successor is new to the next level does not depend on the order of work.
  if (!proviso_) proviso_.emplace(budget_, budget_.total());
  if (exchange_.any(!proviso_->grow_to(frontier.size()))) {
    return {.halt = proviso_->size() < frontier.size() ? Stop::memory_limit : Stop::none};
  }
  round.proviso = proviso_->data<std::uint8_t>();
  std::memset(round.proviso, 0, frontier.size());
  WorkerPool::Outcome outcome = workers_.run(round);
  workers_.exchange_excuses(round.proviso);
  // After a halt some excuses are missing, and expanding those states would store what the search must not.
  const bool owed = std::memchr(round.proviso, proviso::partial, frontier.size()) != nullptr;
  if (exchange_.reduce((owed ? 1 : 0) | (outcome.halt != Stop::none ? 2 : 0), Reduce::bit_or) != 1)
    return outcome;
  round.kind = Round::Kind::rest;
  const WorkerPool::Outcome rest = workers_.run(round);
  outcome.tally.add(rest.tally);
  outcome.halt = rest.halt;
  return outcome;
}

Explorer::LevelTotals Explorer::take_census(const WorkerPool::Outcome& outcome) {
  Stop halt = outcome.halt;
  LevelTotals mine;
  if (halt == Stop::memory_limit && visited_.relieve()) {
    halt = Stop::none;
    mine.found_memory = 1;
  }
  if (!visited_.prepare_level()) halt = std::max(halt, Stop::memory_limit);
  mine.new_states = visited_.store().size() - levels_.states_here();
  mine.transitions = outcome.tally.transitions;
  mine.save_due = checkpointer_ && checkpointer_->due() ? 1 : 0;
  mine.flushing = checkpointer_ && checkpointer_->is_flushing() ? 1 : 0;
  mine.gave_up = outcome.tally.edge_flags & edge_flag::gave_up;
  mine.sync_due = options_.on_sync && Clock::now() >= next_sync_ ? 1 : 0;
  for (const Fault fault : all_faults) mine.saw[fault] = outcome.tally.faults() & fault_bit(fault);
  mine.halted[static_cast<std::size_t>(halt)] = 1;

  auto words = std::bit_cast<std::array<std::uint64_t, sizeof(LevelTotals) / sizeof(std::uint64_t)>>(mine);
  exchange_.all_reduce(words, Reduce::sum);
  const auto census = std::bit_cast<LevelTotals>(words);
  save_due_ = census.save_due != 0;
  flushing_ = census.flushing != 0;
  sync_due_ = census.sync_due != 0;
  return census;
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

Explorer::Ending Explorer::close_level(const LevelTotals& census) {
  totals_.transitions += census.transitions;
  totals_.gave_up = totals_.gave_up || census.gave_up != 0;
  if (census.new_states == 0) return Stop::none;
  levels_.add(visited_.store().size(), census.new_states);
  return std::nullopt;
}

Progress Explorer::progress() const {
  Progress now{.states = result_.states,
               .transitions = result_.transitions,
               .depth = result_.depth,
               .store_bytes = budget_.used() * static_cast<std::uint64_t>(exchange_.size()),
               .seconds = std::chrono::duration<double>(Clock::now() - start_).count()};
  if (levels_.count() > 0) {
    now.states = levels_.states();
    now.transitions = totals_.transitions;
    now.depth = levels_.count() - 1;
    now.frontier = levels_.width(now.depth);
  }
  return now;
}

void Explorer::report_progress() {
  if (!options_.on_progress) return;
  const auto ranks = static_cast<std::uint64_t>(exchange_.size());
  Progress now = progress();
  now.states += (visited_.store().size() - levels_.states_here()) * ranks;
  options_.on_progress(now);
}

void Explorer::update_statistics(SearchResult& result) {
  struct Report {
    RankStatistics statistics;
    double seconds;
    double saving_seconds;
    double misses;
    std::uint64_t memory;
    unsigned threads;
    StoreKind store;
  };
  Report mine{workers_.statistics(Clock::now() - start_),
              progress().seconds,
              checkpointer_ ? std::chrono::duration<double>(checkpointer_->time_saving()).count() : 0,
              visited_.store().expected_misses(),
              options_.memory,
              workers_.size(),
              visited_.kind()};
  mine.statistics.states = levels_.states_here();
  mine.statistics.store_bytes = budget_.used();

  result.ranks.clear();
  result.store_bytes = 0;
  result.expected_misses = 0;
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
  }
  // Equal fingerprints go to the same rank, so each rank has only its share of the possible ones.
  if (result.store == StoreKind::fingerprint) result.expected_misses *= exchange_.size();
}

}  // namespace trawl::engine
