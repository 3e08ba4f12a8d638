#include "engine/harness.hpp"

namespace trawl::engine {
namespace {

using testing::FunctionModel;
using testing::GraphModel;
using testing::random_graph;
using testing::torus_model;

/// A stack of digits, which fails when it is 200 high. Most steps pop it or change its top.
FunctionModel stack_model() {
  return {{}, [](StateView state, Successors& out) {
            State next(state.begin(), state.end());
            for (int copies = 0; copies < 3 && !state.empty(); ++copies)
              out.add(state.first(state.size() - 1));
            next.emplace_back();
            for (const int digit : {0, 1}) {
              next.back() = std::byte(digit);
              out.add(next).flags = next.size() == 200 ? edge_flag::error : 0;
            }
            return Expansion::complete;
          }};
}

TEST(Scout, FindsADeepFaultWithTheSameTraceEverywhere) {
  const FunctionModel model = stack_model();
  SearchOptions options = test_options();
  options.first_milestone = 1000;
  const SearchResult alone = search_on(1, model, options);
  const Finding& finding = alone.findings[Fault::error].value();
  EXPECT_FALSE(finding.shortest);
  EXPECT_TRUE(leads_to(model, finding.path, Fault::error));
  EXPECT_EQ(alone.states, 1023);

  options.threads = 3;
  for (const int ranks : {1, 2, 7}) expect_same_outcome(search_on(ranks, model, options), alone);

  options.scout = false;
  options.max_states = 10'000;
  EXPECT_EQ(search_on(1, model, options).stop, Stop::state_limit);
}

TEST(Scout, GivesRealTracesCloseToTheShortest) {
  std::size_t scouted = 0;
  std::size_t shortest = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const GraphModel model(random_graph(seed, 300));
    SearchOptions options = test_options();
    options.keep_going = true;
    const SearchResult full = search_on(1, model, options);
    options.keep_going = false;
    options.first_milestone = 1;
    const SearchResult result = search_on(1, model, options);
    for (const Fault fault : all_faults) {
      if (!result.findings[fault]) continue;
      EXPECT_TRUE(leads_to(model, result.findings[fault]->path, fault)) << seed;
      if (result.findings[fault]->shortest || !full.findings[fault]) continue;
      scouted += result.findings[fault]->path.choices.size();
      shortest += full.findings[fault]->path.choices.size();
    }
  }
  EXPECT_GT(shortest, 100);
  EXPECT_LE(scouted, shortest * 5 / 4);
}

TEST(Scout, AddsNothingToTheCounts) {
  SearchOptions options = test_options(2);
  options.first_milestone = 10;
  const SearchResult result = search_on(2, torus_model(5, 4), options);
  EXPECT_TRUE(result.complete);
  EXPECT_EQ(result.states, 1024);
  EXPECT_EQ(result.transitions, 5 * 1024);
}

TEST(Swarm, FindsAFaultInASpaceTooLargeToFinish) {
  // 16^12 states, of which one in 16^4 fails, and none within 48 steps.
  const FunctionModel torus = torus_model(12, 16);
  const FunctionModel model(State(12), [&](StateView state, Successors& out) {
    const bool stuck = state[1] == std::byte{15} && state[4] == std::byte{9} && state[6] == std::byte{13} &&
                       state[10] == std::byte{12};
    return stuck ? Expansion::deadlock : torus.stepper()->expand(state, out);
  });
  SearchOptions options = test_options(2);
  options.strategy = Strategy::swarm;
  const SearchResult result = search_on(2, model, options);
  EXPECT_EQ(result.stop, Stop::fault);
  EXPECT_TRUE(leads_to(model, result.findings[Fault::deadlock].value().path, Fault::deadlock));
}

TEST(Swarm, NeverProves) {
  SearchOptions options = test_options();
  options.strategy = Strategy::swarm;
  const SearchResult small = search_on(1, torus_model(3, 3), options);
  EXPECT_FALSE(small.complete || small.exact);
  options.deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(50);
  EXPECT_EQ(search_on(2, torus_model(12, 16), options).stop, Stop::time_limit);
}

TEST(LossyStore, TracesThroughLevelsOnDisk) {
  const FunctionModel torus = torus_model(4, 16, 75);
  const FunctionModel model(State(300), [&](StateView state, Successors& out) {
    const bool stuck = std::ranges::count(state, std::byte{14}) == 4;
    return stuck ? Expansion::deadlock : torus.stepper()->expand(state, out);
  });
  for (const StoreKind store : {StoreKind::fingerprint, StoreKind::bitstate}) {
    SearchOptions options = test_options(2, store);
    options.memory = 16 << 20;
    const SearchResult result = search_on(1, model, options);
    EXPECT_FALSE(result.exact);
    EXPECT_GT(result.states * 300, options.memory);
    EXPECT_TRUE(leads_to(model, result.findings[Fault::deadlock].value().path, Fault::deadlock));
  }
}

}  // namespace
}  // namespace trawl::engine
