#include "engine/bfs/slice_expander.hpp"

#include <algorithm>
#include <utility>

namespace trawl::engine {

SliceExpander::SliceExpander(WorkerPool& workers, VisitedStates& visited, bool expands_partially,
                             Faults stopping)
    : workers_(workers), visited_(visited), stopping_(stopping) {
  if (expands_partially) proviso_.emplace(workers.exchange(), workers.size());
}

SliceExpander::Outcome SliceExpander::expand(IdRange slice, StateId stored) {
  Outcome outcome;
  if (proviso_) proviso_->begin(slice, stored);
  Round level{
      .range = slice, .stored = stored, .proviso = proviso_ ? &*proviso_ : nullptr, .stopping = stopping_};
  std::vector<StateId> postponed;
  std::vector<StateId> incomplete;
  for (;;) {
    UnknownValues unknown;
    const auto run = [&](const Round& round, std::vector<StateId>& left) {
      WorkerPool::Outcome found = workers_.run(round);
      outcome.tally.add(found.tally);
      outcome.halt = found.halt;
      unknown.add(found.unknown);
      left = std::move(found.postponed);
      return found.is_work_left;
    };
    bool is_work_left = run(level, postponed);
    if (proviso_) {
      proviso_->forget(postponed);
      // After a halt this list may be too long, but then nothing more is expanded.
      if (!proviso_->is_deferred()) proviso_->take_incomplete(incomplete);
      Round rest = level;
      rest.kind = Round::Kind::rest;
      rest.range = {0, incomplete.size()};
      rest.list = incomplete.data();
      is_work_left = run(rest, incomplete);
    }
    if (!is_work_left || !prepare_another_round(slice, std::move(unknown), outcome)) return outcome;
    level.range = {0, postponed.size()};
    level.list = postponed.data();
  }
}

bool SliceExpander::prepare_another_round(IdRange slice, UnknownValues unknown, Outcome& outcome) {
  Exchange& exchange = workers_.exchange();
  if (exchange.any(outcome.halt != Stop::none)) return false;
  PartitionedStore& current = visited_.current();
  if (proviso_) {
    outcome.proviso_bytes = std::max(outcome.proviso_bytes, proviso_->bytes());
    outcome.halt = proviso_->settle([&](auto keys, auto is_old) {
      outcome.fullness = std::max(outcome.fullness, current.packed->fullness());
      FoldPoint point = current.fold_point(slice);
      point.in_question = keys;
      point.is_old = is_old;
      return current.packed->fold(point);
    });
    if (exchange.any(outcome.halt != Stop::none)) return false;
  }
  const PackedStore::Learning learning = current.packed->learn(std::move(unknown), exchange);
  if (learning == PackedStore::Learning::done) return true;
  outcome.halt = Stop::memory_limit;
  outcome.too_wide = learning == PackedStore::Learning::too_wide;
  return false;
}

}  // namespace trawl::engine
