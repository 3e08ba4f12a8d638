#include "engine/search/scout.hpp"

#include <algorithm>
#include <array>

#include "model/impatience.hpp"

namespace trawl::engine {
namespace {

constexpr std::uint64_t no_sortie = ~std::uint64_t{0};

Sighting share_sighting(Exchange& exchange, const std::optional<Sighting>& mine, int finder) {
  Bytes bytes;
  if (exchange.rank() == finder) {
    Packer out(bytes);
    out.put(mine->fault);
    out.put(mine->path.initial);
    for (const std::uint32_t choice : mine->path.choices) out.put(choice);
  }
  exchange.broadcast(bytes, finder);
  Unpacker in(bytes);
  Sighting sighting{in.get<Fault>(), {.initial = in.get<std::uint32_t>()}};
  while (!in.done()) sighting.path.choices.push_back(in.get<std::uint32_t>());
  return sighting;
}

}  // namespace

SortieReport send_scouts(Crew& crew, const Sortie& first, std::uint64_t count, bool any_sighting) {
  Exchange& exchange = crew.exchange();
  const auto ranks = static_cast<std::uint64_t>(exchange.size());
  const auto rank = static_cast<std::uint64_t>(exchange.rank());
  SortieReport all;
  std::mutex mutex;
  std::atomic<std::uint64_t> lowest = no_sortie;  // written under the lock; a stale value only wastes time

  crew.for_tasks((count + ranks - 1 - rank) / ranks, [&](unsigned worker, std::uint64_t task) {
    const std::uint64_t index = task * ranks + rank;
    Sortie sortie = first;
    sortie.number += index;
    const Impatience impatience([&] { return crew.stop_due() != Stop::finished; });
    SortieReport report = run_sortie(crew.worker(worker).scanner(), sortie, [&] {
      return lowest.load(std::memory_order_relaxed) < (any_sighting ? no_sortie : index) ||
             crew.stop_due() != Stop::finished;
    });
    const std::scoped_lock lock(mutex);
    all.states += report.states;
    all.transitions += report.transitions;
    all.depth = std::max(all.depth, report.depth);
    all.exhausted = all.exhausted || report.exhausted;
    if (report.sighting && index < lowest) {
      lowest = index;
      all.sighting = std::move(report.sighting);
    }
  });

  std::array<std::uint64_t, 3> sums{all.states, all.transitions, all.exhausted ? 1U : 0U};
  exchange.all_reduce(sums, Reduce::sum);
  SortieReport total{.states = sums[0],
                     .transitions = sums[1],
                     .depth = exchange.reduce(all.depth, Reduce::greatest),
                     .exhausted = sums[2] != 0};
  const std::uint64_t winner = exchange.reduce(lowest, Reduce::least);
  if (winner == no_sortie) return total;
  if (winner == lowest) all.sighting->path = shorten(crew.worker(0).scanner(), *all.sighting);
  total.sighting = share_sighting(exchange, all.sighting, static_cast<int>(winner % ranks));
  return total;
}

void swarm(Crew& crew, const SearchOptions& options, std::uint64_t memory, SearchResult& result) {
  Exchange& exchange = crew.exchange();
  // A sortie's path takes at most as much again as its table.
  const std::uint64_t table_bytes = exchange.reduce(memory / crew.size() / 4, Reduce::least);
  const std::uint64_t most_effort = std::clamp<std::uint64_t>(table_bytes / 2, 1 << 16, 1 << 25);
  const std::uint64_t count = exchange.reduce(crew.size(), Reduce::sum);
  Sortie sortie{.seed = options.seed, .effort = 1 << 14, .table_bytes = table_bytes, .restarts = true};

  for (;; sortie.number += count, sortie.effort = std::min(most_effort, sortie.effort + sortie.effort / 4)) {
    sortie.sought = sought_faults(options, result.findings);
    SortieReport report = send_scouts(crew, sortie, count, true);
    result.states += report.states;
    result.transitions += report.transitions;
    result.depth = std::max(result.depth, report.depth);
    result.stop =
        static_cast<Stop>(exchange.reduce(static_cast<std::uint64_t>(crew.stop_due()), Reduce::greatest));
    if (report.sighting) {
      const Fault fault = report.sighting->fault;
      result.findings[fault] = {std::move(report.sighting->path), false};
      if ((stopping_faults(options) & fault_bit(fault)) != 0) result.stop = Stop::fault;
    } else if (report.exhausted) {
      return;
    }
    if (options.max_states != 0 && result.states > options.max_states) {
      result.stop = std::max(result.stop, Stop::state_limit);
    }
    if (result.stop != Stop::finished) return;
    if (options.on_sync) options.on_sync();
  }
}

}  // namespace trawl::engine
