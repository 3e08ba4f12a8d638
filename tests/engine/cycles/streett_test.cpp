// Strong fairness, and the search for a cycle of ample sets, against naive references on random graphs.

#include <gtest/gtest.h>

#include "engine/cycles/cycle_scout.hpp"
#include "engine/cycles/reference_cycles.hpp"

namespace trawl::engine {
namespace {

using testing::cycle_test_options;
using testing::Graph;
using testing::GraphModel;
using Tarjan = CycleOptions::Tarjan;

const CycleOptions every_way[] = {
    {Tarjan::never, true}, {Tarjan::never, false}, {Tarjan::at_once, true}, {Tarjan::at_once, false}, {}};

/// Dense enough for components with cycles inside them, which is where the pairs matter.
Graph streett_graph(std::uint64_t seed, std::uint32_t most_nodes) {
  std::mt19937_64 random(seed);
  const auto below = [&](std::uint64_t bound) { return static_cast<std::uint32_t>(random() % bound); };
  const std::uint32_t size = 2 + below(most_nodes);
  constexpr std::uint64_t requests[] = {0x4, 0x14, 0x154, 0x4000'0001'0000'0404};
  Graph graph{.initial = {{0}},
              .nodes = std::vector<Graph::Node>(size),
              .acceptance = below(2) == 0 ? 1U : 3U,
              .requests = requests[below(4)]};
  const std::uint32_t requesting = 2 + below(3);
  const std::uint32_t granting = 3 + below(12);
  for (std::uint32_t node = 0; node < size; ++node) {
    std::uint64_t requested = 0;
    for (std::uint64_t left = graph.requests; left != 0; left &= left - 1)
      if (below(requesting) == 0) requested |= left & -left;
    for (std::uint32_t arcs = 1 + below(3); arcs > 0; --arcs) {
      Graph::Arc arc{below(2) == 0 ? node - below(std::min(node, 4U) + 1) : node + 1 + below(3), 0,
                     requested | below(4)};
      for (std::uint64_t left = graph.requests; left != 0; left &= left - 1)
        if (below(granting) == 0) arc.marks |= (left & -left) << 1;
      if (below(40) == 0) arc.flags = edge_flag::error;
      if (arc.to < size) graph.nodes[node].arcs.push_back(arc);
    }
  }
  return graph;
}

/// Takes each component, drops the arcs with a request that it never grants, and looks into what is left.
bool has_fair_cycle(const Graph& graph) {
  const std::vector<int> component = testing::reference_components(graph);
  for (int root = 0; root < static_cast<int>(component.size()); ++root) {
    Graph inner{.nodes = std::vector<Graph::Node>(component.size()),
                .acceptance = graph.acceptance,
                .requests = graph.requests};
    std::uint64_t marks = 0;
    for (std::uint32_t node = 0; node < component.size(); ++node) {
      if (component[node] != root) continue;
      inner.initial.push_back({node});
      for (const Graph::Arc& arc : graph.nodes[node].arcs) {
        if (arc.flags != 0 || component[arc.to] != root) continue;
        inner.nodes[node].arcs.push_back(arc);
        marks |= arc.marks;
      }
    }
    if ((marks & graph.acceptance) != graph.acceptance) continue;
    const std::uint64_t unanswered = marks & graph.requests & ~(marks >> 1);
    if (unanswered == 0) return true;
    for (Graph::Node& node : inner.nodes)
      std::erase_if(node.arcs, [&](const Graph::Arc& arc) { return (arc.marks & unanswered) != 0; });
    if (has_fair_cycle(inner)) return true;
  }
  return false;
}

TEST(Streett, EveryWayAgreesWithRecursiveComponentsAndGivesOneFairLasso) {
  int violated = 0;
  int saved_by_pairs = 0;
  for (std::uint64_t seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const GraphModel model(streett_graph(seed, 25));
    const CycleResult result = search_cycles(model, *single_rank(), cycle_test_options(1), every_way[0]);
    ASSERT_EQ(result.lasso.has_value(), has_fair_cycle(model.graph()));
    EXPECT_TRUE(result.lasso ? is_accepting_lasso(model.graph(), *result.lasso) : result.search.complete);
    EXPECT_EQ(search_cycles(model, *single_rank(), cycle_test_options(1), every_way[1 + seed % 3]).lasso,
              result.lasso);
    violated += result.lasso ? 1 : 0;
    saved_by_pairs += !result.lasso && has_accepting_cycle(model.graph()) ? 1 : 0;
    if (seed % 4 != 0) continue;
    simulate_ranks(2 + static_cast<int>(seed % 3), seed, [&](Exchange& exchange) {
      EXPECT_EQ(
          search_cycles(model, exchange, cycle_test_options(1 + seed / 4 % 2), every_way[seed % 5]).lasso,
          result.lasso);
    });
  }
  EXPECT_GT(violated, 300);
  EXPECT_GT(saved_by_pairs, 200);
}

TEST(Streett, WideGraphsGiveTheSameOnAllThreadsAndRanks) {
  for (const bool has_fair_part : {false, true}) {
    // Many small graphs side by side, so that each step has work for every thread.
    Graph wide{.acceptance = 1, .requests = 0x14};
    bool wants_fair = has_fair_part;
    for (std::uint64_t seed = 0; wide.nodes.size() < 3000; ++seed) {
      Graph part = streett_graph(seed, 25);
      part.acceptance = wide.acceptance;
      part.requests = wide.requests;
      if (has_fair_cycle(part) && !std::exchange(wants_fair, false)) continue;
      const auto first = static_cast<std::uint32_t>(wide.nodes.size());
      wide.initial.push_back({first});
      for (Graph::Node& node : part.nodes) {
        for (Graph::Arc& arc : node.arcs) arc.to += first;
        wide.nodes.push_back(node);
      }
    }
    const GraphModel model(wide);
    const std::optional<Path> lasso = search_cycles(model, *single_rank(), cycle_test_options(1)).lasso;
    ASSERT_EQ(lasso.has_value(), has_fair_part);
    EXPECT_TRUE(!lasso || is_accepting_lasso(wide, *lasso));
    for (const CycleOptions& how : every_way) {
      EXPECT_EQ(search_cycles(model, *single_rank(), cycle_test_options(3), how).lasso, lasso);
      simulate_ranks(3, 1, [&](Exchange& exchange) {
        EXPECT_EQ(search_cycles(model, exchange, cycle_test_options(2), how).lasso, lasso);
      });
    }
  }
}

TEST(Streett, AScoutFindsOnlyFairLassos) {
  int found = 0;
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    const GraphModel model(streett_graph(seed, 25));
    const Graph& graph = model.graph();
    const std::optional<Path> lasso =
        scout_for_cycle(*model.stepper(), {graph.acceptance, graph.requests}, seed, 10'000);
    ASSERT_TRUE(!lasso || is_accepting_lasso(graph, *lasso)) << seed;
    found += lasso ? 1 : 0;
  }
  EXPECT_GT(found, 60);
}

TEST(Proviso, ACycleOfAmpleSetsIsFoundExactlyIfThereIsOne) {
  int puts_off = 0;
  for (std::uint64_t seed = 0; seed < 400 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    // A request is on all edges of a state or on none, as the mark of an ample set is.
    Graph graph = streett_graph(seed, 25);
    graph.ample_mark = 0x4;
    graph.requests = 0;
    graph.acceptance = seed % 2 == 0 ? 0 : 0x1000;

    Graph ample = graph;
    const std::vector<int> reached = testing::reference_components(graph);
    for (std::uint32_t node = 0; node < reached.size(); ++node) {
      if (reached[node] >= 0) ample.initial.push_back({node});
      std::erase_if(ample.nodes[node].arcs, [](const Graph::Arc& arc) { return (arc.marks & 0x4) == 0; });
    }
    ample.acceptance = 0x4;
    const bool expected = has_accepting_cycle(ample);
    puts_off += expected ? 1 : 0;
    const GraphModel model(graph);
    simulate_ranks(1 + static_cast<int>(seed % 3), seed, [&](Exchange& exchange) {
      const SearchResult result =
          search_cycles(model, exchange, cycle_test_options(1), every_way[seed % 5]).search;
      EXPECT_TRUE(result.complete);
      EXPECT_EQ(result.puts_off, expected);
    });
  }
  EXPECT_GT(puts_off, 80);
  EXPECT_LT(puts_off, 320);
}

}  // namespace
}  // namespace trawl::engine
