#include "lang/promela/ir/graph.hpp"

namespace trawl::promela {

Graph reversed(const Graph& graph) {
  Graph sources(graph.size());
  for (Id node = 0; node < graph.size(); ++node)
    for (const Id target : graph[node]) sources[target].push_back(node);
  return sources;
}

std::vector<bool> cycle_breakers(const Graph& graph) {
  std::vector<bool> breakers(graph.size());
  search_depth_first(
      graph, [&](Id target) { breakers[target] = true; }, [](Id) {});
  return breakers;
}

void mark_predecessors(const Graph& graph, std::vector<bool>& marked) {
  std::vector<Id> pending;
  for (Id node = 0; node < graph.size(); ++node)
    if (marked[node]) pending.push_back(node);
  if (pending.empty()) return;
  const Graph sources = reversed(graph);
  while (!pending.empty()) {
    const Id node = pending.back();
    pending.pop_back();
    for (const Id source : sources[node]) {
      if (!marked[source]) pending.push_back(source);
      marked[source] = true;
    }
  }
}

/// Of the nodes that are left, those that reach the one finished last are its component (Sharir 1981).
std::vector<Id> components(const Graph& graph) {
  std::vector<Id> order;
  search_depth_first(
      graph, [](Id) {}, [&](Id node) { order.push_back(node); });
  const Graph sources = reversed(graph);
  std::vector<Id> component(graph.size(), none);
  std::vector<Id> pending;
  for (; !order.empty(); order.pop_back()) {
    for (pending = {order.back()}; !pending.empty();) {
      const Id node = pending.back();
      pending.pop_back();
      if (component[node] != none) continue;
      component[node] = order.back();
      pending.insert(pending.end(), sources[node].begin(), sources[node].end());
    }
  }
  return component;
}

}  // namespace trawl::promela
