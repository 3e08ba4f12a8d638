#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <vector>

#include "engine/cycles/cycles.hpp"
#include "support/graph_model.hpp"

namespace trawl::testing {

/// Tarjan's algorithm as the textbook has it. For each node its component's first node, or -1 if the initial
/// arcs do not reach it.
inline std::vector<int> reference_components(const Graph& graph) {
  std::vector<int> component(graph.nodes.size(), -1);
  std::vector<int> index(graph.nodes.size(), -1);
  std::vector<int> low(graph.nodes.size());
  std::vector<std::uint32_t> stack;
  int count = 0;
  const std::function<void(std::uint32_t)> visit = [&](std::uint32_t node) {
    index[node] = low[node] = count++;
    stack.push_back(node);
    for (const Graph::Arc& arc : graph.nodes[node].arcs) {
      if ((arc.flags & edge_flag::no_target) != 0) continue;
      if (index[arc.to] < 0) visit(arc.to);
      if (component[arc.to] < 0) low[node] = std::min(low[node], low[arc.to]);
    }
    for (; low[node] == index[node] && component[node] < 0; stack.pop_back())
      component[stack.back()] = static_cast<int>(node);
  };
  for (const Graph::Arc& arc : graph.initial) {
    if (index[arc.to] < 0) visit(arc.to);
  }
  return component;
}

inline bool has_accepting_cycle(const Graph& graph) {
  const std::vector<int> component = reference_components(graph);
  std::map<int, std::uint64_t> marks;
  for (std::size_t node = 0; node < graph.nodes.size(); ++node) {
    for (const Graph::Arc& arc : graph.nodes[node].arcs) {
      const bool inner = (arc.flags & edge_flag::no_target) == 0 && component[arc.to] == component[node];
      if (inner && component[node] >= 0) marks[component[node]] |= arc.marks;
    }
  }
  return std::ranges::any_of(
      marks, [&](const auto& entry) { return (entry.second & graph.acceptance) == graph.acceptance; });
}

inline bool is_accepting_lasso(const Graph& graph, const Path& path) {
  if (!path.loop || *path.loop >= path.choices.size()) return false;
  std::uint32_t node = graph.initial.at(path.initial).to;
  std::uint32_t start = 0;
  std::uint64_t marks = 0;
  for (std::size_t step = 0; step < path.choices.size(); ++step) {
    const Graph::Arc& arc = graph.nodes[node].arcs.at(path.choices[step]);
    if ((arc.flags & edge_flag::no_target) != 0) return false;
    if (step == *path.loop) start = node;
    if (step >= *path.loop) marks |= arc.marks;
    node = arc.to;
  }
  return node == start && (marks & graph.acceptance) == graph.acceptance &&
         (marks & graph.requests & ~(marks >> 1)) == 0;
}

inline engine::SearchOptions cycle_test_options(unsigned threads) {
  engine::SearchOptions options{
      .threads = threads, .memory = std::uint64_t{1} << 30, .memory_covers_process = false};
  options.reactions[engine::Fault::deadlock] = options.reactions[engine::Fault::error] =
      engine::Reaction::ignore;
  return options;
}

}  // namespace trawl::testing
