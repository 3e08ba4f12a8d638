#include "engine/bfs/slice_expander.hpp"

namespace trawl::engine {

SliceExpander::SliceExpander(WorkerPool& workers, VisitedStates& visited, bool expands_partially,
                             Faults stopping)
    : workers_(workers), visited_(visited), stopping_(stopping) {
  if (expands_partially) proviso_.emplace(workers.exchange(), workers.size());
}

SliceExpander::Outcome SliceExpander::expand(IdRange slice, StateId stored) {
  Outcome outcome;
  if (proviso_) proviso_->begin(slice, stored);
  run_until_all_is_known(
      {.range = slice, .stored = stored, .proviso = proviso_ ? &*proviso_ : nullptr, .stopping = stopping_},
      outcome);
  if (!proviso_) return outcome;
  PartitionedStore& current = visited_.current();
  if (outcome.halt == Stop::none && current.packed != nullptr && current.packed->detects_duplicates_late()) {
    outcome.proviso_bytes = proviso_->bytes();
    outcome.fullness = current.packed->fullness();
    outcome.halt = proviso_->check_successors(current.packed->words(), [&](auto keys, auto is_old) {
      FoldPoint point = current.fold_point(slice);
      point.in_question = keys;
      point.is_old = is_old;
      return current.packed->fold(point);
    });
  }
  const std::vector<StateId> incomplete = proviso_->states_to_complete();
  // After a halt the proviso has not heard of all successors, and would store what the search must not.
  if (!goes_on(!incomplete.empty(), outcome.halt)) return outcome;
  run_until_all_is_known({.kind = Round::Kind::rest,
                          .range = {0, incomplete.size()},
                          .list = incomplete.data(),
                          .stored = stored,
                          .stopping = stopping_},
                         outcome);
  return outcome;
}

void SliceExpander::run_until_all_is_known(Round round, Outcome& outcome) {
  for (std::vector<StateId> postponed;;) {
    WorkerPool::Outcome found = workers_.run(round);
    outcome.tally.add(found.tally);
    outcome.halt = found.halt;
    if (visited_.packed() == nullptr || !goes_on(!found.postponed.empty(), found.halt)) return;
    const PackedStore::Learning learning =
        visited_.packed()->learn(std::move(found.unknown), workers_.exchange());
    if (learning != PackedStore::Learning::done) {
      outcome.halt = Stop::memory_limit;
      outcome.too_wide = learning == PackedStore::Learning::too_wide;
      return;
    }
    postponed = std::move(found.postponed);
    round.range = {0, postponed.size()};
    round.list = postponed.data();
  }
}

bool SliceExpander::goes_on(bool has_states, Stop halt) {
  constexpr std::uint64_t states_left = 1;
  constexpr std::uint64_t halted = 2;
  const std::uint64_t mine = (has_states ? states_left : 0) | (halt != Stop::none ? halted : 0);
  return workers_.exchange().reduce(mine, Reduce::bit_or) == states_left;
}

}  // namespace trawl::engine
