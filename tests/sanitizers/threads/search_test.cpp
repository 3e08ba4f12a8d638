// Whole searches on eight threads, with levels wide enough to keep them all at work.

#include "engine/cycles/cycles.hpp"
#include "engine/harness.hpp"
#include "lang/promela/loaded.hpp"

namespace trawl::engine {
namespace {

SearchOptions on_eight_threads(int store) {
  SearchOptions options = test_options(8);
  vary_store(options, store);
  options.first_balancing = 4096;
  options.first_milestone = 8192;
  return options;
}

TEST(EightThreads, SearchWithReductionsAndTraceInEveryStore) {
  const promela::testing::ModelFolder folder;
  const auto specification = folder.load(R"(
    byte shared[5];
    active [5] proctype p() {
      byte own;
      do
      :: own < 2 -> if :: own++ :: own = own + 2 fi
      :: own >= 2 -> shared[_pid] = (shared[_pid] + own) % 4; own = 0;
                     assert(shared[0] + shared[1] + shared[2] + 2 * shared[3] < 15)
      od
    })");
  const auto model = specification->build({.coverage = true, .reductions = {.partial_order = true}});
  SearchOptions alone = test_options(1, StoreKind::flat);
  alone.max_states = 20'000;
  alone.keep_going = true;
  const SearchResult expected = search_on(1, *model, alone);
  ASSERT_GT(expected.states, 20'000);
  for (int store = 0; store < 5; ++store) {
    SearchOptions options = on_eight_threads(store);
    options.max_states = alone.max_states;
    options.keep_going = true;
    expect_same_outcome(search_on(1 + store % 2, *model, options), expected);
  }
}

TEST(EightThreads, ScoutSaveResumeAndTrace) {
  const testing::FunctionModel torus = testing::torus_model(7, 4);
  const testing::FunctionModel model(State(7), [&](StateView state, Successors& out) {
    return std::ranges::count(state, std::byte{2}) == 7 ? Expansion::deadlock
                                                        : torus.stepper()->expand(state, out);
  });
  for (const int store : {0, 2, 3}) {
    const TemporaryFolder folder;
    SearchOptions options = on_eight_threads(store);
    options.checkpoint = {.folder = folder.path(), .key = "key"};
    options.max_states = 5000;
    EXPECT_TRUE(search_on(1, model, options).saved);
    options.max_states = 0;
    const SearchResult result = search_on(2, model, options);
    EXPECT_TRUE(leads_to(model, result.findings[Fault::deadlock].value().path, Fault::deadlock));
  }
}

TEST(EightThreads, FindALasso) {
  const testing::FunctionModel model(State(8),
                                     [](StateView state, Successors& out) {
                                       for (std::size_t at = 0; at < state.size(); ++at) {
                                         Edge& edge = out.add(state);
                                         out.bytes_of(edge)[at] =
                                             std::byte((int(state[at]) + 1) % (at < 4 ? 4 : 3));
                                         edge.marks = at == 3 ? 1 : 0;
                                       }
                                       return Expansion::complete;
                                     },
                                     {.acceptance = 1});
  for (const int store : {2, 3}) {
    SearchOptions options = on_eight_threads(store);
    options.scout = false;
    const CycleOptions how{.tarjan = CycleOptions::Tarjan::never};
    const CycleResult result = search_cycles(model, *single_rank(), options, how);
    EXPECT_EQ(result.search.states, 256 * 81);
    EXPECT_TRUE(result.lasso == (Path{.choices = {3, 3, 3, 3}, .loop = 0}));
  }
}

}  // namespace
}  // namespace trawl::engine
