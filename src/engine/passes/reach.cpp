#include "engine/passes/reach.hpp"

#include <algorithm>

#include "engine/passes/edge_recorder.hpp"
#include "engine/passes/mail.hpp"

namespace trawl::engine {
namespace {

/// Without memory for the edges: expands the unmarked states again until none has an edge to a marked one.
Stop mark_by_expanding(StateSpace& space, const SideArray<bool>& marked, std::span<StateId> unmarked) {
  // Bounds the replies of a round.
  constexpr std::size_t sources_per_round = 1 << 16;
  struct Source {
    std::uint64_t rank;
    StateId id;
  };
  Exchange& exchange = space.exchange();
  std::vector<WorkerOwn<std::vector<Source>>> found(space.threads());
  const EdgeVisitor visit = [&](unsigned worker, std::span<const NumberedEdge> edges) {
    for (const NumberedEdge& edge : edges)
      if (marked[edge.target])
        found[worker].value.push_back({static_cast<std::uint64_t>(edge.source_rank), edge.source});
  };
  for (bool changed = true; exchange.any(changed);) {
    // Goals mostly lie ahead, so the deepest states go first.
    for (std::span<StateId> rest = unmarked; exchange.any(!rest.empty());) {
      const std::span<StateId> sources = rest.last(std::min(rest.size(), sources_per_round));
      rest = rest.first(rest.size() - sources.size());
      if (const Stop stop = space.visit_edges(sources, visit); stop != Stop::none) return stop;
      for (const Source& source : deliver(exchange, found)) marked[source.id] = true;
    }
    const auto end = std::remove_if(unmarked.begin(), unmarked.end(), [&](StateId id) { return marked[id]; });
    changed = end != unmarked.end();
    unmarked = {unmarked.begin(), end};
  }
  return Stop::none;
}

/// A breadth-first search backwards from the marked states. `queue` has room for all states.
Stop mark_backwards(StateSpace& space, const EdgeTable& into, const SideArray<bool>& marked,
                    std::span<StateId> queue) {
  Exchange& exchange = space.exchange();
  std::size_t queued = 0;
  for (StateId id = 0; id < space.size(); ++id)
    if (marked[id]) queue[queued++] = id;
  for (std::size_t done = 0; exchange.any(done < queued);) {
    const std::span<const StateId> layer = queue.subspan(done, queued - done);
    done = queued;
    route_each<EdgeTable::Node>(
        exchange, layer.size(),
        [&](std::size_t i, Outbox<EdgeTable::Node>& outbox) {
          for (std::uint64_t edge = into.first(layer[i]); edge < into.first(layer[i] + 1); ++edge)
            outbox.send(into.target_rank(edge), into.target(edge));
        },
        [&](StateId source) {
          if (!std::exchange(marked[source], true)) queue[queued++] = source;
        });
    const std::uint64_t stop =
        exchange.reduce(static_cast<std::uint64_t>(space.stop_due()), Reduce::greatest);
    if (static_cast<Stop>(stop) != Stop::none) return static_cast<Stop>(stop);
  }
  return Stop::none;
}

/// Marks all states from which a marked one can be reached.
Stop mark_predecessors(StateSpace& space, const SideArray<bool>& marked, std::span<StateId> ids) {
  std::size_t unmarked = 0;
  for (StateId id = 0; id < space.size(); ++id)
    if (!marked[id]) ids[unmarked++] = id;
  RecordedEdges recorded = record_edges(space, ids.first(unmarked), 0);
  if (recorded.stop != Stop::none) return recorded.stop;
  if (recorded.table) recorded.table = recorded.table->reversed(space.exchange(), Team(&space));
  return recorded.table ? mark_backwards(space, *recorded.table, marked, ids)
                        : mark_by_expanding(space, marked, ids.first(unmarked));
}

/// The least of the unmarked states that are nearest to the start.
std::optional<State> first_unmarked(StateSpace& space, const SideArray<bool>& marked) {
  const auto first =
      static_cast<StateId>(std::ranges::find(marked.values(), false) - marked.values().begin());
  const std::uint64_t depth =
      space.exchange().reduce(first < space.size() ? space.depth_of(first) : UINT64_MAX, Reduce::least);
  if (depth == UINT64_MAX) return {};
  std::optional<State> mine;
  for (StateId id = space.level(depth).begin; id < space.level(depth).end; ++id)
    if (!marked[id] && (!mine || space.state(id) < *mine)) mine = space.state(id);
  return least(space.exchange(), std::move(mine));
}

}  // namespace

ReachResult search_out_of_reach(const Model& model, Exchange& exchange, SearchOptions options) {
  options.scout = false;
  for (const Fault fault : all_faults) options.reactions[fault] = Reaction::ignore;
  StateSpace space(model, exchange, std::move(options));
  ReachResult result{space.explore()};
  SearchResult& search = result.search;
  if (!search.complete || !search.exact) return result;
  const std::optional<SideArray<bool>> marked = space.side_array<bool>();
  const std::optional<SideArray<StateId>> ids = space.side_array<StateId>();
  if (marked && ids) {
    space.for_each_state(space.all(), [&](unsigned worker, StateId id, StateView state) {
      std::uint64_t atoms = 0;
      (*marked)[id] = space.stepper(worker).evaluate(state, {&atoms, 1}) && (atoms & 1) != 0;
    });
    search.stop = mark_predecessors(space, *marked, ids->values());
  } else {
    search.stop = Stop::memory_limit;
  }
  search.complete = search.stop == Stop::none;
  if (const auto state = search.complete ? first_unmarked(space, *marked) : std::nullopt)
    result.astray = space.path_to(*state);
  space.update_statistics(search);
  return result;
}

}  // namespace trawl::engine
