#include "engine/probe/scout.hpp"

#include <algorithm>
#include <array>

#include "trawl/stop_token.hpp"

namespace trawl::engine {
namespace {

constexpr std::uint64_t no_probe = ~std::uint64_t{0};

ProbeHit share_hit(Exchange& exchange, const std::optional<ProbeHit>& mine, int finder) {
  Bytes bytes;
  if (exchange.rank() == finder) {
    Packer out(bytes);
    out.put(mine->fault);
    out.put(mine->path.initial);
    for (const std::uint32_t choice : mine->path.choices) out.put(choice);
  }
  exchange.broadcast(bytes, finder);
  Unpacker in(bytes);
  ProbeHit hit{in.get<Fault>(), {.initial = in.get<std::uint32_t>()}};
  while (!in.done()) hit.path.choices.push_back(in.get<std::uint32_t>());
  return hit;
}

}  // namespace

ProbeReport send_scouts(WorkerPool& workers, const DfsProbe& first, std::uint64_t count, bool any_hit) {
  Exchange& exchange = workers.exchange();
  const auto ranks = static_cast<std::uint64_t>(exchange.size());
  const auto rank = static_cast<std::uint64_t>(exchange.rank());
  ProbeReport all;
  std::mutex mutex;
  std::atomic<std::uint64_t> lowest = no_probe;  // written under the lock; a stale value only wastes time

  workers.for_tasks((count + ranks - 1 - rank) / ranks, [&](unsigned worker, std::uint64_t task) {
    const std::uint64_t index = task * ranks + rank;
    DfsProbe probe = first;
    probe.number += index;
    const StopToken stop_token([&] { return workers.stop_due() != Stop::none; });
    ProbeReport report = run_probe(workers.worker(worker).scanner(), probe, [&] {
      return lowest.load(std::memory_order_relaxed) < (any_hit ? no_probe : index) ||
             workers.stop_due() != Stop::none;
    });
    const std::scoped_lock lock(mutex);
    all.states += report.states;
    all.transitions += report.transitions;
    all.depth = std::max(all.depth, report.depth);
    all.exhausted = all.exhausted || report.exhausted;
    if (report.hit && index < lowest) {
      lowest = index;
      all.hit = std::move(report.hit);
    }
  });

  std::array<std::uint64_t, 3> sums{all.states, all.transitions, all.exhausted ? 1U : 0U};
  exchange.all_reduce(sums, Reduce::sum);
  ProbeReport total{.states = sums[0],
                    .transitions = sums[1],
                    .depth = exchange.reduce(all.depth, Reduce::greatest),
                    .exhausted = sums[2] != 0};
  const std::uint64_t winner = exchange.reduce(lowest, Reduce::least);
  if (winner == no_probe) return total;
  if (winner == lowest) all.hit->path = shorten(workers.worker(0).scanner(), *all.hit);
  total.hit = share_hit(exchange, all.hit, static_cast<int>(winner % ranks));
  return total;
}

void swarm(WorkerPool& workers, const SearchOptions& options, std::uint64_t memory, SearchResult& result) {
  Exchange& exchange = workers.exchange();
  // A probe's path takes at most as much again as its table.
  const std::uint64_t table_bytes = exchange.reduce(memory / workers.size() / 4, Reduce::least);
  const std::uint64_t most_effort = std::clamp<std::uint64_t>(table_bytes / 2, 1 << 16, 1 << 25);
  const std::uint64_t count = exchange.reduce(workers.size(), Reduce::sum);
  DfsProbe probe{.seed = options.seed, .effort = 1 << 14, .table_bytes = table_bytes, .restarts = true};

  for (;; probe.number += count, probe.effort = std::min(most_effort, probe.effort + probe.effort / 4)) {
    probe.sought = sought_faults(options, result.findings);
    ProbeReport report = send_scouts(workers, probe, count, true);
    result.states += report.states;
    result.transitions += report.transitions;
    result.depth = std::max(result.depth, report.depth);
    result.stop = workers.agree_on(workers.stop_due());
    if (report.hit) {
      const Fault fault = report.hit->fault;
      result.findings[fault] = {std::move(report.hit->path), false};
      if ((stopping_faults(options) & fault_bit(fault)) != 0) result.stop = Stop::fault;
    } else if (report.exhausted) {
      return;
    }
    if (options.max_states != 0 && result.states > options.max_states) {
      result.stop = std::max(result.stop, Stop::state_limit);
    }
    if (result.stop != Stop::none) return;
    if (options.on_sync) options.on_sync();
  }
}

}  // namespace trawl::engine
