#include <numeric>

#include "engine/harness.hpp"
#include "engine/passes/state_space.hpp"

namespace trawl::engine {
namespace {

using testing::FunctionModel;
using testing::Graph;
using testing::GraphModel;
using testing::random_graph;
using testing::ReferenceSearch;
using testing::torus_model;

SearchOptions varied_options(std::uint64_t seed) {
  std::mt19937_64 random(~seed);
  SearchOptions options = test_options(1 + random() % 3);
  vary_store(options, random());
  options.keep_going = random() % 4 == 0;
  for (const Fault fault : all_faults) options.reactions[fault] = static_cast<Reaction>(random() % 3);
  if (random() % 6 == 0) options.max_states = 1 + random() % 500;
  if (random() % 6 == 0) options.max_depth = random() % 40;
  if (random() % 4 == 0) options.hash_bits = 5;
  return options;
}

void compare_with_reference(int ranks, std::uint64_t first_seed, std::uint64_t seeds,
                            std::uint32_t most_nodes) {
  for (std::uint64_t seed = first_seed; seed < first_seed + seeds && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const GraphModel model(random_graph(seed, most_nodes));
    const SearchOptions options = varied_options(seed);
    const ReferenceSearch reference(model, options);
    const SearchResult result = search_on(ranks, model, options, seed);
    expect_same_outcome(result, reference.result);
    for (const Fault fault : all_faults) {
      EXPECT_TRUE(!result.findings[fault] || leads_to(model, result.findings[fault]->path, fault));
    }
    if (!result.complete) continue;
    for (const auto& [state, depth] : reference.depths)
      ASSERT_EQ(result.coverage[GraphModel::node_of(state)], 1);
    if (model.traits().expands_partially) continue;
    EXPECT_EQ(std::accumulate(result.coverage.begin(), result.coverage.end(), std::uint64_t{0}),
              result.states);
  }
}

TEST(Search, EqualsTheReferenceOnTinyGraphs) { compare_with_reference(1, 0, 400, 12); }
TEST(Search, EqualsTheReferenceOnOneRank) { compare_with_reference(1, 1000, 60, 1500); }
TEST(Search, EqualsTheReferenceOnTwoRanks) { compare_with_reference(2, 2000, 60, 600); }
TEST(Search, EqualsTheReferenceOnFiveRanks) { compare_with_reference(5, 3000, 40, 600); }
TEST(Search, EqualsTheReferenceOnSixtyFourRanks) { compare_with_reference(64, 4000, 8, 400); }

TEST(Search, CountsAWideSpaceInEveryStore) {
  const FunctionModel model = torus_model(8, 4, 7);
  for (const StoreKind store :
       {StoreKind::flat, StoreKind::tree, StoreKind::packed, StoreKind::fingerprint}) {
    for (const int ranks : {1, 3}) {
      const SearchResult result = search_on(ranks, model, test_options(2, store));
      EXPECT_EQ(result.states, 65536);
      EXPECT_EQ(result.transitions, 8 * 65536);
      EXPECT_EQ(result.depth, 24);
      EXPECT_TRUE(result.complete);
      EXPECT_EQ(result.exact, store != StoreKind::fingerprint);
    }
  }
}

TEST(Search, TracesAHundredThousandLevels) {
  constexpr std::uint32_t length = 100'000;
  const FunctionModel model(State(4), [](StateView state, Successors& out) {
    const std::uint32_t next = GraphModel::node_of(state) + 1;
    out.add(State(4));
    out.add(std::as_bytes(std::span(&next, 1))).flags = next == length ? edge_flag::assertion : 0;
    return Expansion::complete;
  });
  for (const int ranks : {1, 3}) {
    const SearchResult result = search_on(ranks, model, test_options(2));
    EXPECT_EQ(result.states, length);
    EXPECT_TRUE(result.findings[Fault::assertion] ==
                (Finding{{.choices = std::vector<std::uint32_t>(length, 1)}}));
  }
}

TEST(Search, TakesStatesOfMegabytes) {
  const FunctionModel model({}, [](StateView state, Successors& out) {
    if (state.size() > 3'000'000) return Expansion::deadlock;
    for (const int fill : {1, 2}) out.add(State(state.size() + (1 << 20) - 1, std::byte(fill)));
    return Expansion::complete;
  });
  for (const StoreKind store : {StoreKind::flat, StoreKind::tree}) {
    const SearchResult result = search_on(2, model, test_options(1, store));
    EXPECT_EQ(result.states, 7);
    EXPECT_TRUE(leads_to(model, result.findings[Fault::deadlock].value().path, Fault::deadlock));
  }
}

TEST(Search, IsCompleteWithoutInitialStates) {
  const SearchResult result = search_on(2, GraphModel({}), test_options());
  EXPECT_TRUE(result.complete);
  EXPECT_EQ(result.states, 0);
}

TEST(Search, IsIncompleteIfTheModelGaveUpOnAStep) {
  const GraphModel model({.initial = {{0}}, .nodes = {{.arcs = {{0, edge_flag::gave_up}, {1}}}, {}}});
  for (const int ranks : {1, 2}) {
    const SearchResult result = search_on(ranks, model, test_options());
    EXPECT_EQ(result.stop, Stop::gave_up);
    EXPECT_FALSE(result.complete);
    EXPECT_EQ(result.states, 2);
  }
}

TEST(Search, PassesOnTheModelsException) {
  const FunctionModel torus = torus_model(6, 5);
  const FunctionModel model(State(6), [&](StateView state, Successors& out) {
    if (state[0] == std::byte{4} && state[1] == std::byte{4}) throw std::domain_error("broken");
    return torus.stepper()->expand(state, out);
  });
  EXPECT_THROW(search_on(1, model, test_options(3)), std::domain_error);
  EXPECT_THROW(search_on(3, model, test_options(2)), std::domain_error);
}

TEST(Search, MeetsTheSameMilestonesOnAnyRanks) {
  const GraphModel model([] {
    Graph chain{.initial = {{0}}, .nodes = std::vector<Graph::Node>(1000)};
    for (std::uint32_t node = 0; node + 1 < chain.nodes.size(); ++node) chain.nodes[node].arcs = {{node + 1}};
    return chain;
  }());
  for (const int ranks : {1, 3}) {
    simulate_ranks(ranks, 1, [&](Exchange& exchange) {
      std::vector<std::uint64_t> milestones;
      std::uint64_t syncs = 0;
      SearchOptions options = test_options();
      options.first_milestone = 100;
      options.on_sync = [&] { syncs += exchange.reduce(1, Reduce::sum); };
      options.on_milestone = [&](const Progress& progress) {
        milestones.push_back(progress.states);
        return progress.states > 300;
      };
      EXPECT_EQ(search(model, exchange, options).stop, Stop::asked);
      EXPECT_EQ(milestones, (std::vector<std::uint64_t>{100, 200, 400}));
      EXPECT_GE(syncs, ranks);
    });
  }
}

TEST(Search, SpreadsAMillionStatesEvenlyOver256Ranks) {
  const FunctionModel model({}, [](StateView state, Successors& out) {
    if (state.size() == 4) return Expansion::proper_end;
    for (std::uint16_t value = 0; value < 1024; ++value) {
      State next(state.begin(), state.end());
      Packer(next).put(value);
      out.add(next);
    }
    return Expansion::complete;
  });
  const SearchResult result = search_on(256, model, test_options());
  ASSERT_EQ(result.states, 1 + 1024 + 1024 * 1024);
  for (const RankStatistics& rank : result.ranks) EXPECT_LE(rank.states * 256, result.states * 11 / 10);
}

TEST(Search, KeepsMostEdgesOnTheirRankAndTheRanksEquallyFull) {
  const FunctionModel model = torus_model(18, 2);
  SearchOptions options = test_options();
  const auto bytes_sent = [&] {
    const SearchResult result = search_on(4, model, options);
    EXPECT_EQ(result.states, 1 << 18);
    EXPECT_GT(result.imbalance, 1);
    EXPECT_LT(result.imbalance, 1.25);
    std::uint64_t bytes = 0;
    for (const RankStatistics& rank : result.ranks) {
      EXPECT_LE(rank.states * 4, result.states * 12 / 10);
      bytes += rank.bytes_sent;
    }
    return bytes;
  };
  options.scout = false;
  const std::uint64_t by_fields = bytes_sent();
  options.first_balancing = 1 << 20;
  EXPECT_LT(by_fields, bytes_sent() * 9 / 10);
}

TEST(Search, TakesLittleMoreMemoryOnManyRanks) {
  const FunctionModel model = torus_model(10, 4);
  for (const StoreKind store : {StoreKind::automatic, StoreKind::compact}) {
    SearchOptions options = test_options(1, store);
    options.scout = false;
    const SearchResult alone = search_on(1, model, options), together = search_on(8, model, options);
    expect_same_outcome(together, alone);
    EXPECT_LE(together.store_bytes, alone.store_bytes * 3 / 2);
  }
}

TEST(Search, CountsAlikeWhereOnlySomeRanksMustFold) {
  const FunctionModel model = torus_model(10, 4);
  const SearchResult alone = search_on(1, model, test_options());
  // The first has to fold, the second joins in, and the last never needs to.
  constexpr std::array<std::uint64_t, 3> budgets{5 << 20, 8 << 20, 256 << 20};
  simulate_ranks(budgets.size(), 1, [&](Exchange& exchange) {
    SearchOptions options = test_options();
    options.memory = budgets[exchange.rank()];
    const SearchResult result = search(model, exchange, options);
    expect_same_outcome(result, alone);
    EXPECT_EQ(result.store, StoreKind::compact);
  });
}

TEST(StateSpace, DeliversEachEdgeToItsTarget) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    const GraphModel model(random_graph(seed, 500));
    SearchOptions options = test_options(1 + seed % 3);
    vary_store(options, seed);
    options.keep_going = true;
    const ReferenceSearch reference(model, options);
    // A sum that depends on every source and choice stands for the set of edges into a node.
    const auto weight = [](std::uint64_t node, std::uint64_t choice) {
      return (node + 1) * 1'000'003 + choice * choice;
    };
    std::vector<std::uint64_t> expected(model.graph().nodes.size());
    for (const auto& [state, depth] : reference.depths) {
      const std::vector<Graph::Arc>& arcs = model.graph().nodes[GraphModel::node_of(state)].arcs;
      for (std::size_t i = 0; i < arcs.size(); ++i) {
        if ((arcs[i].flags & edge_flag::no_target) == 0)
          expected[arcs[i].to] += weight(GraphModel::node_of(state), i);
      }
    }

    simulate_ranks(1 + static_cast<int>(seed % 4), seed, [&](Exchange& exchange) {
      StateSpace space(model, exchange, options);
      space.explore();
      const SideArray<std::uint64_t> sums = space.side_array<std::uint64_t>().value();
      const Pass pass{.payload_size = 8,
                      .depart =
                          [&](unsigned, const Departure& departure, std::byte* payload) {
                            const std::uint64_t value =
                                weight(GraphModel::node_of(departure.source_state), departure.choice);
                            std::memcpy(payload, &value, 8);
                            return true;
                          },
                      .arrive =
                          [&](unsigned, StateId target, const std::byte* payload) {
                            std::atomic_ref(sums[target]) += Unpacker({payload, 8}).get<std::uint64_t>();
                          }};
      std::vector<StateId> odd;
      for (StateId id = 1; id < space.size(); id += 2) odd.push_back(id);
      Pass even = pass;
      even.wanted = [](StateId id) { return id % 2 == 0; };
      EXPECT_EQ(space.pass(odd, pass), Stop::none);
      EXPECT_EQ(space.pass(space.all(), even), Stop::none);

      for (StateId id = 0; id < space.size(); ++id) {
        const State state = space.state(id);
        EXPECT_EQ(sums[id], expected[GraphModel::node_of(state)]);
        EXPECT_EQ(space.depth_of(id), reference.depths.at(state));
        EXPECT_EQ(space.find(state), id);
        EXPECT_EQ(space.owner(state), exchange.rank());
      }
      EXPECT_EQ(space.find(State(5, std::byte{0xFF})), std::nullopt);
      const auto& [last, depth] = *reference.depths.rbegin();
      EXPECT_EQ(space.path_to(last).choices.size(), depth);
    });
  }
}

}  // namespace
}  // namespace trawl::engine
