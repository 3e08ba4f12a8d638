// A claim moves once for each step, so when a reduced run gets its merged steps back, the claim's moves must
// be found again. This searches the product of the claim with that one run (Markey and Schnoebelen 2003).
#include "lang/promela/run/claim_path.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include "lang/promela/ir/graph.hpp"
#include "lang/promela/run/stepper.hpp"

namespace trawl::promela {
namespace {

class ClaimSearch {
 public:
  ClaimSearch(const System& system, const Path& run)
      : system_(system), run_(run), stepper_(system, nullptr, nullptr) {}

  std::optional<Path> find(std::uint16_t failure) {
    explore();
    if (failure != 0 || !run_.loop) return way_to([&](const Arc& arc) { return ends(arc, failure); });
    const std::vector<Id> component = components(targets());
    const auto is_inner = [&](const Arc& arc) {
      return arc.target != none && component[arc.source] == component[arc.target];
    };
    std::optional<Path> path = lasso([&](const Arc& arc) { return is_inner(arc) && arc.is_accepting; });
    if (!path) path = way_to([&](const Arc& arc) { return ends(arc, edge_flag::violation); });
    // What is accepting is then a label of a process.
    return path ? path : lasso(is_inner);
  }

 private:
  struct Arc {
    Id source = none;
    Id target = none;
    std::uint32_t choice = 0;
    std::uint16_t failure = 0;  ///< of the claim
    bool is_accepting = false;
    bool is_last = false;  ///< the last step of a finite run
  };

  static bool ends(const Arc& arc, std::uint16_t failure) {
    return failure == 0 ? arc.is_last : (arc.failure & failure) != 0;
  }

  /// A node is a position in the run with a point of the claim. The states of one node differ in dead values
  /// at most, so any of them gives its edges.
  void explore() {
    std::map<std::pair<std::size_t, Id>, Id> numbers;
    std::deque<std::pair<std::size_t, State>> pending;
    const auto node_of = [&](std::size_t position, StateView state) {
      if (position >= run_.choices.size() && run_.loop) position = *run_.loop;
      const auto code =
          static_cast<Id>(read_scalar(state.data() + system_.layout.claim_frame, system_.layout.code));
      const auto [entry, is_new] = numbers.try_emplace({position, code}, static_cast<Id>(numbers.size()));
      if (is_new) pending.emplace_back(position, State(state.begin(), state.end()));
      return entry->second;
    };
    Successors edges;
    stepper_.initial_states(edges);
    node_of(0, edges.target(edges.edges()[0]));

    std::vector<std::pair<std::uint32_t, std::uint16_t>> moves;
    stepper_.on_claim_move = [&](std::size_t /*index*/, std::uint16_t failure) {
      moves.emplace_back(static_cast<std::uint32_t>(edges.size()), failure);
    };
    for (; !pending.empty(); pending.pop_front()) {
      const std::size_t position = pending.front().first;
      edges.clear();
      moves.clear();
      stepper_.expand(pending.front().second, edges);
      const auto source = static_cast<Id>(arcs_.size());
      std::vector<Arc>& arcs = arcs_.emplace_back();
      for (const auto& [first, failure] : moves) {
        if (failure != 0) {
          arcs.push_back({.source = source, .choice = first, .failure = failure});
        } else if (position < run_.choices.size() || run_.loop) {
          // A last state that repeats has one edge for each move.
          const std::uint32_t choice = first + (position < run_.choices.size() ? run_.choices[position] : 0);
          const Edge& edge = edges.edges()[choice];
          arcs.push_back({.source = source,
                          .target = edge.has_target() ? node_of(position + 1, edges.target(edge)) : none,
                          .choice = choice,
                          .is_accepting = edge.marks != 0,
                          .is_last = position + 1 == run_.choices.size()});
        }
      }
    }
    stepper_.on_claim_move = nullptr;
  }

  [[nodiscard]] Graph targets() const {
    Graph graph(arcs_.size());
    for (const std::vector<Arc>& arcs : arcs_)
      for (const Arc& arc : arcs)
        if (arc.target != none) graph[arc.source].push_back(arc.target);
    return graph;
  }

  /// A shortest way whose last arc is wanted; empty if there is none.
  template <class Wanted>
  [[nodiscard]] std::vector<const Arc*> shortest(Id start, const Wanted& wanted) const {
    std::vector<const Arc*> arrival(arcs_.size());
    std::vector<Id> order{start};
    for (std::size_t next = 0; next < order.size(); ++next) {
      for (const Arc& arc : arcs_[order[next]]) {
        if (wanted(arc)) {
          std::vector<const Arc*> way;
          for (const Arc* back = &arc; back != nullptr; back = arrival[back->source]) way.push_back(back);
          std::ranges::reverse(way);
          return way;
        }
        if (arc.target == none || arc.target == start || arrival[arc.target] != nullptr) continue;
        arrival[arc.target] = &arc;
        order.push_back(arc.target);
      }
    }
    return {};
  }

  static void append(const std::vector<const Arc*>& way, Path& path) {
    for (const Arc* const arc : way) path.choices.push_back(arc->choice);
  }

  template <class Wanted>
  [[nodiscard]] std::optional<Path> way_to(const Wanted& wanted) const {
    Path path;
    append(shortest(0, wanted), path);
    return path.choices.empty() ? std::nullopt : std::optional(path);
  }

  /// Its cycle begins with a wanted arc, which lies on one.
  template <class Wanted>
  [[nodiscard]] std::optional<Path> lasso(const Wanted& wanted) const {
    const std::vector<const Arc*> stem = shortest(0, wanted);
    if (stem.empty()) return std::nullopt;
    const Arc& first = *stem.back();
    Path path{.loop = static_cast<std::uint32_t>(stem.size() - 1)};
    append(stem, path);
    if (first.target != first.source)
      append(shortest(first.target, [&](const Arc& arc) { return arc.target == first.source; }), path);
    return path;
  }

  const System& system_;
  const Path& run_;
  SystemStepper stepper_;
  std::vector<std::vector<Arc>> arcs_;  ///< by source
};

}  // namespace

std::optional<Path> add_claim_moves(const System& system, const Path& run, std::uint16_t failure) {
  // The model fails to start.
  if (run.choices.empty() && !run.loop && failure == 0) return run;
  return ClaimSearch(system, run).find(failure);
}

}  // namespace trawl::promela
