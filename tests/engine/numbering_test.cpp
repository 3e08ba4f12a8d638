#include "engine/passes/numbering.hpp"

#include <random>
#include <set>

#include "engine/harness.hpp"

namespace trawl::engine {
namespace {

/// Bytes that vary in few bits or in all, more of them than a sort key holds, and some states that start
/// others.
std::set<State> states_to_number(std::size_t count, std::mt19937& random) {
  std::set<State> states;
  while (states.size() < count) {
    State state(40 + random() % 3);
    for (std::size_t at = 2; at < state.size(); ++at)
      state[at] = std::byte(random() % 16 != 0 ? 7 : at % 8 == 0 ? random() : 7 ^ (random() & 0x24));
    states.insert(state);
  }
  return states;
}

TEST(Numbering, GoesByDepthAndThenByBytes) {
  // A wide level is sorted by itself, and a narrow one together with the start.
  for (const std::size_t count : {140'000, 300}) {
    std::mt19937 random(count);
    const std::set<State> level = states_to_number(count, random);
    const State start(1, std::byte{255});
    const testing::FunctionModel model(start, [&](StateView state, Successors& out) {
      if (state.size() != 1) return Expansion::proper_end;
      for (const State& next : level) out.add(next);
      return Expansion::complete;
    });
    std::vector<State> expected{start};
    expected.insert(expected.end(), level.begin(), level.end());

    for (const auto& [ranks, threads] : {std::pair(1, 1U), {1, 2U}, {2, 1U}}) {
      std::vector<State> numbered(expected.size());
      simulate_ranks(ranks, 1, [&, threads = threads](Exchange& exchange) {
        const SearchOptions options = test_options(threads, StoreKind::flat);
        StateSpace space(model, exchange, options);
        ASSERT_TRUE(space.explore().complete);
        Workspace work(exchange, options);
        const Numbering numbering = number_states(work, space);
        for (StateId id = 0; id < space.size(); ++id) numbered.at(numbering.numbers[id]) = space.state(id);
      });
      EXPECT_TRUE(numbered == expected) << count << " states on " << ranks << " ranks of " << threads;
    }
  }
}

}  // namespace
}  // namespace trawl::engine
