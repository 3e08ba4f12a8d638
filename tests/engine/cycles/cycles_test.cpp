#include <gtest/gtest.h>

#include <bit>
#include <set>

#include "base/files.hpp"
#include "engine/cycles/cycle_scout.hpp"
#include "engine/cycles/reference_cycles.hpp"
#include "support/counting_exchange.hpp"

namespace trawl::engine {
namespace {

using testing::cycle_test_options;
using testing::Graph;
using testing::GraphModel;
using Tarjan = CycleOptions::Tarjan;

const CycleOptions ways[] = {
    {Tarjan::never, true}, {Tarjan::never, false}, {Tarjan::at_once, true}, {Tarjan::at_once, false}, {}};

/// Mostly forward arcs, so that there are many components, and about half of the graphs have an accepting
/// one.
Graph marked_graph(std::uint64_t seed, std::uint32_t most_nodes) {
  std::mt19937_64 random(seed);
  const auto below = [&](std::uint64_t bound) { return static_cast<std::uint32_t>(random() % bound); };
  const std::uint32_t size = 1 + below(most_nodes);
  constexpr std::uint64_t acceptances[] = {1, 1, 3, 7, 0x1f, 0x8000'0100'0000'0201};
  Graph graph{.nodes = std::vector<Graph::Node>(size),
              .varying_sizes = below(4) == 0,
              .acceptance = acceptances[below(6)]};
  const std::uint32_t backward = 2 + below(6);
  const std::uint32_t marked = 1 + below(std::max(2, 12 / std::popcount(graph.acceptance)));
  for (std::uint32_t left = 1 + below(2); left > 0; --left) graph.initial.push_back({below(size / 4 + 1)});
  for (std::uint32_t node = 0; node < size; ++node) {
    for (std::uint32_t left = below(12) == 0 ? 0 : 1 + below(3); left > 0; --left) {
      Graph::Arc arc{below(backward) == 0 ? node - below(std::min(node, 6U) + 1)
                                          : node + 1 + below(size / 3 + 1)};
      if (arc.to >= size) continue;
      if (below(40) == 0) arc.flags = edge_flag::error;
      for (std::uint64_t sets = graph.acceptance; sets != 0; sets &= sets - 1) {
        if (below(marked) == 0) arc.marks |= sets & -sets;
      }
      graph.nodes[node].arcs.push_back(arc);
    }
  }
  return graph;
}

/// Layers of rings, wide enough for all threads. Each ring lacks one set, but for ring `complete`, if any.
Graph ring_graph(std::uint32_t layers, std::uint32_t rings, std::optional<std::uint32_t> complete) {
  constexpr std::uint32_t length = 3;
  std::mt19937_64 random(layers);
  Graph graph{.nodes = std::vector<Graph::Node>(layers * rings * length), .acceptance = 7};
  for (std::uint32_t ring = 0; ring < layers * rings; ++ring) {
    if (ring < rings) graph.initial.push_back({ring * length});
    const std::uint64_t lacking = ring == complete ? 0 : 1U << random() % 3;
    for (std::uint32_t i = 0; i < length; ++i) {
      std::vector<Graph::Arc>& arcs = graph.nodes[ring * length + i].arcs;
      arcs.push_back({ring * length + (i + 1) % length, 0, (1U << i) & ~lacking});
      const auto below =
          static_cast<std::uint32_t>(i == 0 ? ring + rings : (ring / rings + 1) * rings + random() % rings);
      if (below < layers * rings) arcs.push_back({below * length, 0, 7});
    }
  }
  return graph;
}

/// Checks the result on one rank and thread against the reference, and returns its lasso.
std::optional<Path> checked_lasso(const GraphModel& model, const CycleOptions& how = {},
                                  const SearchOptions& options = cycle_test_options(1)) {
  const CycleResult result = search_cycles(model, *single_rank(), options, how);
  EXPECT_EQ(result.lasso.has_value(), has_accepting_cycle(model.graph()));
  EXPECT_TRUE(result.lasso ? is_accepting_lasso(model.graph(), *result.lasso) : result.search.complete);
  return result.lasso;
}

void expect_on_ranks(int ranks, const Model& model, const SearchOptions& options, const CycleOptions& how,
                     const std::optional<Path>& expected) {
  simulate_ranks(ranks, model.traits().acceptance + ranks, [&](Exchange& exchange) {
    const CycleResult result = search_cycles(model, exchange, options, how);
    EXPECT_EQ(result.lasso, expected);
    EXPECT_TRUE(result.lasso || result.search.complete);
  });
}

TEST(Cycles, EveryWayAgreesWithTarjanOnRandomGraphs) {
  int violated = 0;
  for (std::uint64_t seed = 0; seed < 3000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const GraphModel model(marked_graph(seed, 40));
    const std::optional<Path> lasso = checked_lasso(model, ways[0]);
    EXPECT_EQ(checked_lasso(model, ways[1 + seed % 3]), lasso);
    violated += lasso ? 1 : 0;
  }
  EXPECT_GT(violated, 600);
  EXPECT_LT(violated, 2400);
}

TEST(Cycles, LassosAreTheSameOnAnyNumberOfRanks) {
  for (std::uint64_t seed = 0; seed < 1000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const GraphModel model(marked_graph(seed, 40));
    constexpr int ranks[] = {2, 3, 5};
    SearchOptions options = cycle_test_options(1 + seed / 12 % 2);
    options.folding = static_cast<Folding>(seed / 3 % 3);
    expect_on_ranks(ranks[seed % 3], model, options, ways[seed % 5], checked_lasso(model));
  }
}

TEST(Cycles, ACycleMaySpanAllRanks) {
  for (const std::uint64_t last_marks : {0, 2}) {
    Graph ring{.initial = {{0}}, .nodes = std::vector<Graph::Node>(90), .acceptance = 3};
    for (std::uint32_t node = 0; node < 90; ++node) {
      ring.nodes[node].arcs = {{(node + 1) % 90, 0, node == 40 ? 1 : node == 89 ? last_marks : 0}};
    }
    const GraphModel model(ring);
    const std::optional<Path> lasso = checked_lasso(model);
    EXPECT_EQ(lasso.has_value(), last_marks != 0);
    for (const CycleOptions& how : ways) expect_on_ranks(8, model, cycle_test_options(1), how, lasso);
  }
}

TEST(Cycles, WideGraphsGiveTheSameLassoOnAllThreadsAndRanks) {
  for (const std::optional<std::uint32_t> complete : {std::optional<std::uint32_t>(), std::optional(5432U)}) {
    const GraphModel model(ring_graph(6, 1500, complete));
    const std::optional<Path> lasso = checked_lasso(model);
    EXPECT_EQ(lasso.has_value(), complete.has_value());
    for (const CycleOptions& how : ways) {
      EXPECT_EQ(checked_lasso(model, how, cycle_test_options(3)), lasso);
      expect_on_ranks(3, model, cycle_test_options(2), how, lasso);
    }
  }
}

TEST(Cycles, RanksHandALongChainToTarjan) {
  // Elimination alone would take a round of messages for each state of the tail.
  Graph graph{.nodes = std::vector<Graph::Node>(21'000), .acceptance = 1};
  for (std::uint32_t node = 0; node < graph.nodes.size(); ++node) {
    graph.initial.push_back({node});
    graph.nodes[node].arcs = {{std::min<std::uint32_t>(node + 1, graph.nodes.size() - 1), 0, 1}};
  }
  const GraphModel model(graph);
  expect_on_ranks(2, model, cycle_test_options(1), {}, Path{20'999, {0}, 0});
}

TEST(Cycles, ALongLassoTakesFarFewerGlobalStepsThanItHasEdges) {
  constexpr std::uint32_t length = 30'000;
  Graph ring{.initial = {{0}}, .nodes = std::vector<Graph::Node>(length), .acceptance = 1};
  for (std::uint32_t node = 0; node < length; ++node)
    ring.nodes[node].arcs = {{(node + 1) % length, 0, node == length / 2 ? 1U : 0U}};
  const GraphModel model(ring);
  simulate_ranks(3, 1, [&](Exchange& exchange) {
    testing::CountingExchange counting(exchange);
    EXPECT_EQ(search_cycles(model, counting, cycle_test_options(1)).lasso,
              (Path{0, std::vector<std::uint32_t>(length, 0), 0}));
    EXPECT_LT(counting.global_steps, length / 10);
  });
}

/// Counts expansions, and raises `interrupt` at one of them.
class Interrupting final : public Model {
 public:
  Interrupting(const Model& inner, std::uint64_t at) : inner_(inner), at_(at) {}
  [[nodiscard]] std::unique_ptr<Stepper> stepper() const override { return std::make_unique<Steps>(*this); }
  [[nodiscard]] std::unique_ptr<Describer> describer() const override { return inner_.describer(); }
  [[nodiscard]] ModelTraits traits() const override { return inner_.traits(); }

  mutable std::atomic<bool> interrupt = false;
  mutable std::atomic<std::uint64_t> expansions = 0;

 private:
  struct Steps final : Stepper {
    explicit Steps(const Interrupting& of) : model(of), inner(of.inner_.stepper()) {}
    void initial_states(Successors& out) override { inner->initial_states(out); }
    Expansion expand(StateView state, Successors& out) override {
      if (++model.expansions == model.at_) model.interrupt = true;
      return inner->expand(state, out);
    }
    const Interrupting& model;
    std::unique_ptr<Stepper> inner;
  };

  const Model& inner_;
  std::uint64_t at_;
};

TEST(Cycles, AnInterruptedSearchIsNoProofAndResumesOnOtherRanks) {
  for (const std::optional<std::uint32_t> complete : {std::optional<std::uint32_t>(), std::optional(2432U)}) {
    const GraphModel graph(ring_graph(6, 600, complete));
    const Interrupting undisturbed(graph, 0);
    const std::optional<Path> lasso =
        search_cycles(undisturbed, *single_rank(), cycle_test_options(1), ways[1]).lasso;
    for (const std::uint64_t tenths : {1, 3, 6, 8}) {
      SCOPED_TRACE(tenths);
      const TemporaryFolder folder;
      SearchOptions options = cycle_test_options(1);
      options.checkpoint = {.folder = folder.path() + "/search"};
      const Interrupting first(graph, undisturbed.expansions * tenths / 10);
      options.interrupt = &first.interrupt;
      simulate_ranks(2, tenths, [&](Exchange& exchange) {
        const SearchResult result = search_cycles(first, exchange, options, ways[1]).search;
        EXPECT_EQ(result.stop, Stop::interrupted);
        EXPECT_FALSE(result.complete);
        EXPECT_TRUE(result.saved);
      });
      options.interrupt = nullptr;
      const Interrupting second(graph, 0);
      expect_on_ranks(3, second, options, ways[1], lasso);
      // The steps that had ended are not done again.
      EXPECT_TRUE(tenths < 8 || second.expansions < undisturbed.expansions * 6 / 10) << second.expansions;
    }
  }
}

TEST(Cycles, ShortOfMemoryItExpandsAgainOrGivesUp) {
  const GraphModel graph(ring_graph(4, 5000, 17'000));
  const std::optional<Path> lasso = checked_lasso(graph);
  std::set<std::uint64_t> efforts;
  int stopped_in_detection = 0;
  for (std::uint64_t memory = 1 << 20; memory < 12 << 20; memory += memory / 4) {
    SearchOptions options = cycle_test_options(1);
    options.memory = memory;
    const Interrupting model(graph, 0);
    const CycleResult result = search_cycles(model, *single_rank(), options);
    if (result.search.stop == Stop::memory_limit) {
      EXPECT_FALSE(result.search.complete);
      stopped_in_detection += result.search.states == graph.graph().nodes.size() ? 1 : 0;
    } else {
      EXPECT_EQ(result.lasso, lasso) << memory;
      efforts.insert(model.expansions);
    }
  }
  EXPECT_GT(stopped_in_detection, 0);
  EXPECT_GT(efforts.size(), 1U);
}

TEST(Cycles, AChainOfComponentsTakesLinearWorkWithoutKeptEdges) {
  // Each round of OWCTY would peel off one loop.
  Graph chain{.initial = {{0}}, .nodes = std::vector<Graph::Node>(25'000), .acceptance = 3};
  for (std::uint32_t node = 0; node + 1 < chain.nodes.size(); ++node)
    chain.nodes[node].arcs = {{node, 0, 1}, {node + 1, 0, 2}};
  const GraphModel graph(chain);
  const Interrupting model(graph, 20 * chain.nodes.size());
  SearchOptions options = cycle_test_options(1);
  options.interrupt = &model.interrupt;
  const CycleResult result = search_cycles(model, *single_rank(), options, {.keep_edges = false});
  EXPECT_TRUE(result.search.complete);
  EXPECT_FALSE(result.lasso);
}

TEST(CycleScout, IsExactWhereItCanSeeEverything) {
  for (std::uint64_t seed = 0; seed < 1000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const GraphModel model(marked_graph(seed, 60));
    const std::optional<Path> lasso =
        scout_for_cycle(*model.stepper(), {model.graph().acceptance}, seed, 100'000);
    EXPECT_EQ(lasso.has_value(), has_accepting_cycle(model.graph()));
    EXPECT_TRUE(!lasso || is_accepting_lasso(model.graph(), *lasso));
  }
}

TEST(CycleScout, GivesTheSameLassoOnAnyNumberOfRanks) {
  int early = 0;
  for (std::uint64_t seed = 0; seed < 40 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const GraphModel model(marked_graph(seed, 200));
    SearchOptions options = cycle_test_options(1);
    options.first_milestone = 8;
    early += search_cycles(model, *single_rank(), options).search.stop == Stop::asked ? 1 : 0;
    const std::optional<Path> lasso = checked_lasso(model, {}, options);
    options.threads = 2;
    expect_on_ranks(3, model, options, {}, lasso);
  }
  EXPECT_GT(early, 5);
}

}  // namespace
}  // namespace trawl::engine
