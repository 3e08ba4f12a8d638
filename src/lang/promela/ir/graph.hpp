#pragma once

#include <queue>
#include <utility>
#include <vector>

#include "lang/promela/ir/expr.hpp"

// Graph algorithms for the analyses. None recurses, since a graph may be as deep as a model is long.
namespace trawl::promela {

/// The successors of each node.
using Graph = std::vector<std::vector<Id>>;

/// Depth first, from each node in turn. Calls `back_edge(target)`, and `finished(node)` once a node's
/// successors are.
template <class BackEdge, class Finished>
void search_depth_first(const Graph& graph, const BackEdge& back_edge, const Finished& finished) {
  enum class Seen : std::uint8_t { no, on_stack, done };
  std::vector<Seen> seen(graph.size(), Seen::no);
  std::vector<std::pair<Id, std::size_t>> stack;
  for (Id root = 0; root < graph.size(); ++root) {
    if (seen[root] == Seen::no) stack.emplace_back(root, 0);
    while (!stack.empty()) {
      const Id node = stack.back().first;
      seen[node] = Seen::on_stack;
      if (stack.back().second == graph[node].size()) {
        seen[node] = Seen::done;
        finished(node);
        stack.pop_back();
        continue;
      }
      const Id target = graph[node][stack.back().second++];
      if (seen[target] == Seen::on_stack) back_edge(target);
      if (seen[target] == Seen::no) stack.emplace_back(target, 0);
    }
  }
}

[[nodiscard]] Graph reversed(const Graph& graph);

/// The nodes that an edge closing a cycle leads to. Every cycle has one of them.
[[nodiscard]] std::vector<bool> cycle_breakers(const Graph& graph);

/// Adds to `marked` each node that can reach a marked one.
void mark_predecessors(const Graph& graph, std::vector<bool>& marked);

/// For each node, the member that stands for its strongly connected component.
[[nodiscard]] std::vector<Id> components(const Graph& graph);

/// Carries facts against the edges until none changes. `absorb(node, successor)` adds the successor's facts
/// to the node's, and returns whether that changed them. Taking nodes in the order in which a depth-first
/// search finishes them settles a graph without cycles in one pass (Kam and Ullman 1976).
template <class Absorb>
void propagate_backward(const Graph& graph, const Absorb& absorb) {
  std::vector<Id> order;
  std::vector<Id> rank(graph.size());
  search_depth_first(
      graph, [](Id) {},
      [&](Id node) {
        rank[node] = static_cast<Id>(order.size());
        order.push_back(node);
      });
  const Graph sources = reversed(graph);
  // By pass, then by rank: a node that has had its turn waits for the next pass.
  using Turn = std::pair<Id, Id>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  for (Id i = 0; i < order.size(); ++i) turns.emplace(0, i);
  std::vector<bool> waiting(graph.size(), true);
  while (!turns.empty()) {
    const auto [pass, position] = turns.top();
    turns.pop();
    const Id node = order[position];
    waiting[node] = false;
    for (const Id source : sources[node]) {
      if (!absorb(source, node) || waiting[source]) continue;
      waiting[source] = true;
      turns.emplace(rank[source] > position ? pass : pass + 1, rank[source]);
    }
  }
}

}  // namespace trawl::promela
