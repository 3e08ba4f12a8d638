// Takes the living states by depth and then by their bytes, and tries to close a cycle through each. A state
// that fails takes along all that it reaches. That keeps the work linear, and never removes the last
// accepting cycle: a component without predecessors is reached only from inside, where every state succeeds.
//
// On several ranks each step of a loop costs a few exchanges. So if the living states are few, or the loop
// turns out to be long, they are gathered on one rank, which makes the same search by itself.

#include "engine/cycles/lasso.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include "engine/cycles/gathered_states.hpp"

namespace trawl::engine {
namespace {

/// An edge that leads to a wanted state.
struct Way {
  bool late = false;  ///< its source comes after the marked edge
  State source;
  std::uint32_t choice = 0;
  std::uint64_t marks = 0;

  [[nodiscard]] bool before(const std::optional<Way>& other) const {
    return !other || std::tie(late, source, choice) < std::tie(other->late, other->source, other->choice);
  }
  static auto fields(auto& self) { return std::tie(self.late, self.source, self.choice, self.marks); }
};

std::optional<Way> least_of_all_ranks(Exchange& exchange, std::optional<Way> mine) {
  return least(exchange, std::move(mine), [](const Way& a, const Way& b) { return a.before(b); });
}

struct Cycle {
  State start;
  std::vector<std::uint32_t> choices;

  static auto fields(auto& self) { return std::tie(self.start, self.choices); }
};

class LassoSearch {
 public:
  LassoSearch(Subgraph& graph, const CycleOptions& how)
      : graph_(graph),
        space_(graph.space()),
        how_(how),
        queues_{graph.make_queue(), graph.make_queue()},
        best_(space_.threads()) {}

  std::optional<Cycle> run() {
    if (how_.tarjan == CycleOptions::Tarjan::at_once || graph_.total() <= Subgraph::few_states)
      try_to_gather();
    while (!is_gathered_) {
      std::optional<State> start = least_living_state();
      if (!start) break;
      Cycle cycle{std::move(*start)};
      // A loop may pass a request, which calls for a further loop through its grant.
      std::uint64_t marks = 0;
      while (graph_.acceptance().missing(marks) != 0 && add_loop(cycle.start, marks, cycle.choices)) {
      }
      if (graph_.acceptance().missing(marks) == 0) return cycle;
    }
    return std::move(gathered_cycle_);
  }

 private:
  /// The states first met at one distance, before and after an edge of a missing set.
  using Layer = std::array<std::span<const StateId>, 2>;
  static constexpr std::array<std::uint8_t, 2> met{Subgraph::reached, Subgraph::reached_again};

  [[nodiscard]] bool is_alive(StateId id) const { return graph_.flags()[id] != 0; }

  void try_to_gather() {
    if (graph_.exchange().size() == 1 || how_.tarjan == CycleOptions::Tarjan::never) return;
    is_gathered_ = work_on_first_rank(graph_, [&](Subgraph& gathered) {
      if (how_.keep_edges) gathered.try_to_keep_edges();
      gathered_cycle_ = LassoSearch(gathered, how_).run();
    });
    broadcast(graph_.exchange(), gathered_cycle_, 0);
  }

  std::optional<State> least_living_state() {
    for (;;) {
      while (!sorted_.empty() && !is_alive(sorted_.back())) sorted_.pop_back();
      std::optional<Way> mine;
      if (!sorted_.empty()) mine = Way{.source = space_.state(sorted_.back())};
      if (std::optional<Way> least = least_of_all_ranks(graph_.exchange(), std::move(mine)))
        return std::move(least->source);
      if (!sort_next_level()) return std::nullopt;
    }
  }

  bool sort_next_level() {
    for (;; ++unsorted_depth_) {
      if (unsorted_.empty() && unsorted_depth_ < space_.levels())
        unsorted_ = space_.ids_in_level(unsorted_depth_);
      std::erase_if(unsorted_, [&](StateId id) { return !is_alive(id); });
      if (!unsorted_.empty() || unsorted_depth_ == space_.levels()) break;
    }
    const std::uint64_t depth = graph_.exchange().reduce(unsorted_depth_, Reduce::least);
    if (depth == space_.levels()) return false;
    if (depth != unsorted_depth_) return true;
    sorted_ = std::exchange(unsorted_, {});
    ++unsorted_depth_;
    std::ranges::sort(sorted_, [&](StateId a, StateId b) { return space_.state(b) < space_.state(a); });
    return true;
  }

  /// Appends a shortest loop from `start` through an edge of a missing set. If there is none, removes all
  /// that `start` reaches.
  bool add_loop(const State& start, std::uint64_t& marks, std::vector<std::uint32_t>& cycle) {
    const std::uint64_t missing = graph_.acceptance().missing(marks);
    const bool closed = spread(start, missing);
    if (closed) marks |= walk_back(start, missing, cycle);
    for (StateQueue& queue : queues_) {
      static_cast<void>(queue.take_layer());
      for (const StateId id : queue.taken()) graph_.flags()[id] = closed ? Subgraph::alive : 0;
      queue.clear();
    }
    return closed;
  }

  /// Fills the layers until the next one would hold `start` after a marked edge.
  bool spread(const State& start, std::uint64_t missing) {
    const auto meet = [&](unsigned worker, StateId id, bool late) {
      if (graph_.claim(id, met[late ? 1 : 0])) queues_[late ? 1 : 0].push(worker, id);
    };
    const std::optional<StateId> own = space_.find(start);
    if (own) meet(0, *own, false);
    layers_.clear();
    for (;;) {
      if (++layers_followed_ == graph_.exchanges_worth_gathering()) try_to_gather();
      if (is_gathered_) return false;
      const Layer layer = layers_.emplace_back(Layer{queues_[0].take_layer(), queues_[1].take_layer()});
      const bool early = graph_.follow(layer[0], missing, graph_.flags(), meet);
      const bool late = graph_.follow(layer[1], 0, graph_.flags(),
                                      [&](unsigned worker, StateId id, bool) { meet(worker, id, true); });
      if (!early && !late) return false;
      if (graph_.exchange().any(own && (graph_.flags()[*own] & met[1]) != 0)) return true;
    }
  }

  /// Returns the loop's marks.
  std::uint64_t walk_back(const State& start, std::uint64_t missing, std::vector<std::uint32_t>& cycle) {
    const std::size_t begin = cycle.size();
    cycle.resize(begin + layers_.size());
    std::uint64_t marks = 0;
    Way at{.late = true, .source = start};
    for (std::size_t distance = layers_.size(); distance-- > 0;) {
      at = least_way_to(at, layers_[distance], missing);
      cycle[begin + distance] = at.choice;
      marks |= at.marks;
    }
    return marks;
  }

  Way least_way_to(const Way& next, const Layer& layer, std::uint64_t missing) {
    bool late = false;
    const Pass pass{.depart = [&](unsigned worker, const Departure& departure, std::byte*) {
      const std::uint64_t marks = departure.edge.marks;
      if ((late || (marks & missing) != 0) != next.late) return false;
      if (!std::ranges::equal(departure.buffer.target(departure.edge), next.source)) return false;
      Way way{late, {departure.source_state.begin(), departure.source_state.end()}, departure.choice, marks};
      if (way.before(best_[worker].value)) best_[worker].value = std::move(way);
      return false;
    }};
    Subgraph::require(space_.pass(layer[0], pass));
    late = true;
    if (next.late) Subgraph::require(space_.pass(layer[1], pass));

    std::optional<Way> mine;
    for (auto& best : best_) {
      if (best.value && best.value->before(mine)) mine = std::move(best.value);
      best.value.reset();
    }
    std::optional<Way> least = least_of_all_ranks(graph_.exchange(), std::move(mine));
    // Only a model whose steps depend on something outside the state loses an edge.
    if (!least) throw CutShort{Stop::gave_up};
    return std::move(*least);
  }

  Subgraph& graph_;
  StateSpace& space_;
  const CycleOptions& how_;
  /// This rank's living states of the first level that is not sorted yet, once they are known.
  std::vector<StateId> unsorted_;
  std::uint64_t unsorted_depth_ = 0;
  std::vector<StateId> sorted_;  ///< of one level, the least last
  std::array<StateQueue, 2> queues_;
  std::vector<Layer> layers_;
  std::vector<WorkerOwn<std::optional<Way>>> best_;
  std::uint64_t layers_followed_ = 0;
  bool is_gathered_ = false;
  std::optional<Cycle> gathered_cycle_;
};

}  // namespace

std::optional<Path> find_lasso(Subgraph& graph, const CycleOptions& how) {
  if (graph.total() == 0) return std::nullopt;
  const std::optional<Cycle> cycle = LassoSearch(graph, how).run();
  // Only a model whose steps depend on something outside the state loses its cycle, and that is no proof.
  if (!cycle) throw CutShort{Stop::gave_up};
  Path path = graph.space().path_to(cycle->start);
  path.loop = static_cast<std::uint32_t>(path.choices.size());
  path.choices.insert(path.choices.end(), cycle->choices.begin(), cycle->choices.end());
  return path;
}

}  // namespace trawl::engine
