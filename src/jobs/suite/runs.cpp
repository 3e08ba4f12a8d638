#include "jobs/suite/runs.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace trawl::suite {

std::vector<std::uint32_t> find_run(
    iolts::Configurations& graph, std::size_t steps,
    const std::function<bool(std::size_t, iolts::Configurations::SymbolId)>& matches,
    const std::function<bool(iolts::Configurations::Id)>& is_wanted_end) {
  using iolts::Configurations;
  constexpr std::size_t none = SIZE_MAX;
  struct Visit {
    Configurations::Move move;
    std::size_t before;
  };
  graph.trim();
  std::vector<Visit> visits, arrivals;
  for (const Configurations::Move& move : graph.starts()) arrivals.push_back({move, none});

  // For each step, all that silent moves reach, breadth first.
  std::size_t first = 0;
  for (std::size_t step = 0; step <= steps; ++step) {
    const auto is_wanted = [&](Configurations::SymbolId symbol) {
      return step < steps && matches(step, symbol);
    };
    first = visits.size();
    std::unordered_set<Configurations::Id> seen;
    for (const Visit& visit : std::exchange(arrivals, {}))
      if (seen.insert(visit.move.target).second) visits.push_back(visit);
    for (std::size_t next = first; next < visits.size(); ++next) {
      const Configurations::Id id = visits[next].move.target;
      if (is_wanted(graph.delta()) && graph.circle(id).quiescent) arrivals.push_back({{.target = id}, next});
      for (const Configurations::Move& move : graph.moves(id)) {
        if (move.symbol != Configurations::silent && is_wanted(move.symbol)) arrivals.push_back({move, next});
        if (move.symbol == Configurations::silent && seen.insert(move.target).second)
          visits.push_back({move, next});
      }
    }
  }

  std::size_t last = first;
  while (last < visits.size() && !is_wanted_end(visits[last].move.target)) ++last;
  std::vector<std::uint32_t> run;
  for (std::size_t at = last < visits.size() ? last : first; at != none; at = visits[at].before)
    if (visits.at(at).move.choice != Configurations::no_choice) run.push_back(visits[at].move.choice);
  std::ranges::reverse(run);
  return run;
}

}  // namespace trawl::suite
