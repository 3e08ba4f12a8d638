// Explores the graph, with scouts looking for a cycle on the way, and then shrinks it to what accepting
// cycles reach. docs/cycles.md tells the whole story.

#include "engine/cycles/cycles.hpp"

#include <algorithm>
#include <utility>

#include "engine/common/state_list.hpp"
#include "engine/cycles/cycle_scout.hpp"
#include "engine/cycles/lasso.hpp"
#include "engine/cycles/owcty.hpp"
#include "engine/store/store.hpp"
#include "model/full_expansion.hpp"

namespace trawl::engine {
namespace {

constexpr std::uint64_t edges_per_scout = 100'000;
/// At each milestone there is a scout for so many states, which keeps their cost at a few percent.
constexpr std::uint64_t states_per_scout = std::uint64_t{1} << 20;
constexpr std::uint64_t fewest_scouts = 4;
/// Where no cycle search follows, the scouts are all there is.
constexpr std::uint64_t lossy_factor = 8;

Bytes packed(const Path& path) {
  Bytes bytes;
  Packer message(bytes);
  message.put(path.initial);
  message.put(path.loop.has_value());
  message.put(path.loop.value_or(0));
  for (const std::uint32_t choice : path.choices) message.put(choice);
  return bytes;
}

Path unpacked_path(const Bytes& bytes) {
  Unpacker message(bytes);
  Path path{.initial = message.get<std::uint32_t>()};
  const bool endless = message.get<bool>();
  if (const auto loop = message.get<std::uint32_t>(); endless) path.loop = loop;
  while (!message.done()) path.choices.push_back(message.get<std::uint32_t>());
  return path;
}

/// Collective. Runs the scouts with `count` seeds from `seed` on, and gives the shortest find to all ranks.
std::optional<Path> send_scouts(StateSpace& space, Acceptance acceptance, std::uint64_t seed,
                                std::uint64_t count) {
  Exchange& exchange = space.exchange();
  const auto ranks = static_cast<std::uint64_t>(exchange.size());
  const auto rank = static_cast<std::uint64_t>(exchange.rank());
  std::vector<std::optional<Path>> finds((count + ranks - 1 - rank) / ranks);
  space.for_tasks(finds.size(), [&](unsigned worker, std::uint64_t task) {
    finds[task] =
        scout_for_cycle(space.stepper(worker), acceptance, seed + task * ranks + rank, edges_per_scout);
  });
  constexpr std::uint64_t nothing = ~std::uint64_t{0};
  std::uint64_t best = nothing;
  for (std::uint64_t task = 0; task < finds.size(); ++task) {
    if (finds[task]) best = std::min(best, finds[task]->choices.size() * count + task * ranks + rank);
  }
  best = exchange.reduce(best, Reduce::least);
  if (best == nothing) return std::nullopt;
  const std::uint64_t finder = best % count;
  Bytes bytes = finder % ranks == rank ? packed(*finds[finder / ranks]) : Bytes{};
  exchange.broadcast(bytes, static_cast<int>(finder % ranks));
  return unpacked_path(bytes);
}

/// Collective. Replaces a scout's way to the last state before its cycle that the search has stored.
Path with_shorter_start(StateSpace& space, const Path& path) {
  Stepper& stepper = space.stepper(0);
  Successors edges;
  const auto state_after = [&](std::size_t steps, const auto& at_each) {
    edges.clear();
    stepper.initial_states(edges);
    State state;
    for (std::size_t step = 0;; ++step) {
      const StateView target = edges.target(edges.edges()[step == 0 ? path.initial : path.choices[step - 1]]);
      state.assign(target.begin(), target.end());
      at_each(step, state);
      if (step == steps) return state;
      edges.clear();
      expand_fully(stepper, state, edges);
    }
  };
  if (path.choices.empty()) return path;
  // One lookup for many states, since each may have to read all that are stored.
  std::uint64_t last = 0;
  StateList some;
  const std::size_t steps = path.loop.value_or(path.choices.size() - 1);
  state_after(steps, [&](std::size_t step, const State& state) {
    some.add(state);
    if (step < steps && some.size() < largest_batch) return;
    std::vector<StateView> views(some.size());
    for (std::size_t i = 0; i < views.size(); ++i) views[i] = some[i];
    std::vector<StateId> ids(views.size());
    space.find(views, ids.data());
    for (std::size_t i = 0; i < ids.size(); ++i) last = ids[i] != no_state ? step + 1 - ids.size() + i : last;
    some.truncate(0);
  });
  last = space.exchange().reduce(last, Reduce::greatest);
  Path shorter = space.path_to(state_after(last, [](std::size_t, const State&) {}));
  if (path.loop) shorter.loop = static_cast<std::uint32_t>(shorter.choices.size() + *path.loop - last);
  shorter.choices.insert(shorter.choices.end(), path.choices.begin() + static_cast<std::ptrdiff_t>(last),
                         path.choices.end());
  return shorter;
}

/// Collective. Calls `ask(graph)` on the subgraph, and notes in the result if it is cut short.
template <class Ask>
void examine(StateSpace& space, Acceptance acceptance, Subgraph::Start start, SearchResult& result,
             const Ask& ask) {
  std::optional<Subgraph> graph;
  try {
    ask(graph.emplace(space, acceptance, start));
  } catch (const CutShort& cut) {
    result.stop = cut.stop;
    result.complete = false;
    if (graph) graph->forget_edges();
    result.saved = cut.stop != Stop::gave_up && (graph ? graph->save() : space.save());
  }
}

/// Collective. The cycle proviso of partial-order reduction, tested after the search where Peled (1993)
/// enforces it during the search. A violation needs no proviso, unless the user wants all others too.
void test_proviso(StateSpace& space, const ModelTraits& traits, bool keep_going, const CycleOptions& how,
                  CycleResult& result) {
  const SearchResult& found = result.search;
  const bool is_violated = result.lasso || found.findings[Fault::violation];
  if (!traits.may_put_off || !found.exact || (found.stop != Stop::none && found.stop != Stop::gave_up) ||
      (is_violated && !keep_going))
    return;
  examine(space, {traits.ample_mark}, Subgraph::Start::all_states, result.search, [&](Subgraph& graph) {
    if (how.keep_edges) graph.try_to_keep_edges();
    graph.flag_sources(traits.ample_mark, Subgraph::reached);
    graph.update(Subgraph::alive | Subgraph::reached);
    keep_what_accepting_cycles_reach(graph, how);
    result.search.puts_off = graph.total() != 0;
  });
}

}  // namespace

CycleResult search_cycles(const Model& model, Exchange& exchange, SearchOptions options,
                          const CycleOptions& how) {
  const ModelTraits traits = model.traits();
  const Acceptance acceptance{traits.acceptance, traits.requests};
  if (acceptance.sets == 0) {
    StateSpace space(model, exchange, options);
    CycleResult result{space.explore()};
    test_proviso(space, traits, options.keep_going, how, result);
    space.update_statistics(result.search);
    if (how.on_end) how.on_end(space, result.search);
    return result;
  }

  if (std::exchange(options.strategy, Strategy::breadth_first) == Strategy::swarm)
    options.store = StoreKind::bitstate;
  const bool lossy = options.store == StoreKind::bitstate || options.store == StoreKind::fingerprint;
  std::optional<StateSpace> space;
  std::optional<Path> scouted;
  const auto scout = [&](std::uint64_t states) {
    const std::uint64_t count =
        std::max(fewest_scouts, states / states_per_scout) * (lossy ? lossy_factor : 1);
    scouted = send_scouts(*space, acceptance, (options.seed << 48) + states, count);
    return scouted.has_value();
  };
  if (std::exchange(options.scout, false) && !options.keep_going) {
    options.on_milestone = [&](const Progress& progress) { return scout(progress.states); };
  }
  space.emplace(model, exchange, options);
  CycleResult result{space->explore()};
  SearchResult& found = result.search;
  const bool explored = found.stop == Stop::none || found.stop == Stop::gave_up;
  if (found.findings[Fault::violation]) {
    test_proviso(*space, traits, options.keep_going, how, result);
    if (how.on_end) how.on_end(*space, found);
    return result;
  }
  if (!scouted && (found.stop == Stop::state_limit || (explored && !found.exact))) scout(found.states);

  if (scouted) {
    Path path = found.exact ? with_shorter_start(*space, *scouted) : std::move(*scouted);
    if (path.loop) {
      result.lasso = std::move(path);
    } else {
      found.findings[Fault::violation] = Finding{std::move(path), false};
    }
  } else if (explored && found.exact) {
    examine(*space, acceptance, Subgraph::Start::candidates, found, [&](Subgraph& graph) {
      keep_what_accepting_cycles_reach(graph, how);
      result.lasso = find_lasso(graph, how);
    });
  }
  test_proviso(*space, traits, options.keep_going, how, result);
  space->update_statistics(found);
  if (how.on_end) how.on_end(*space, found);
  return result;
}

}  // namespace trawl::engine
