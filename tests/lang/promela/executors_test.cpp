// Native code must write what the interpreter writes: the same bytes, flags, actors and events, in the same
// order.

#include <gmock/gmock.h>

#include <set>

#include "base/process.hpp"
#include "lang/promela/loaded.hpp"

namespace trawl::promela {
namespace {

constexpr std::string_view busy_model = R"(
mtype = { ask, tell };
typedef Note { mtype kind; short value };
chan desk = [0] of { mtype, chan }, board = [2] of { Note };
byte served; hidden byte swap;

proctype client(byte k) {
  chan line = [1] of { byte }; byte got, seen[2]; Note n;
  atomic { k < 2; if :: desk!ask(line) :: timeout -> got = 9 fi };
  { line?got; seen[got] = 1; n.kind = tell; n.value = -k; board!!n } unless { served > 2 };
  printf("client %d: %e\n", k, n.kind)
}
active proctype server() provided (served < 4) {
  chan back; short v;
end:
  do
  :: atomic { desk?ask(back); select (v : 0 .. 1); for (swap : 1 .. 2) { served++ }; back!v * 2 }
  :: board??tell, v -> assert(v == 0)
  :: d_step { served == 3; served = 1 / (served - 3) }
  od
}
init { atomic { run client(0); run client(1) } }
ltl f { [] (server@end || len(board) < served) }
)";

/// Everything about each edge, as text.
std::vector<std::string> edges_of(Stepper& stepper, StateView state, std::set<State>& targets) {
  std::vector<std::string> lines;
  const auto record = [&](Successors& out) {
    for (const Edge& edge : out.edges()) {
      const StateView target = out.target(edge);
      std::string& line = lines.emplace_back(
          ::testing::PrintToString(std::tuple(edge.flags, edge.initiator, edge.actors, edge.marks)));
      line.append(reinterpret_cast<const char*>(target.data()), target.size());
      for (const Event& event : out.events(edge))
        line.append(event.label).append(std::to_string(event.actor));
      if (edge.has_target()) targets.emplace(target.begin(), target.end());
    }
  };
  // So small a buffer is flushed in the middle of most expansions.
  Successors out(2, 16, record);
  if (state.empty()) {
    stepper.initial_states(out);
  } else if (stepper.expand(state, out) == Expansion::partial) {
    stepper.expand_rest(state, out);
  }
  record(out);
  return lines;
}

void expect_equal_executors(Request request) {
  const testing::ModelFolder folder;
  request.native = request.actors = request.coverage = true;
  request.atoms = {0};
  const auto specification = folder.load(busy_model);
  const auto interpreted = specification->build(request);
  const auto compiled = specification->build(request);
  const CommandResult made = run_command({.arguments = {"cc", "-O2", "-fwrapv", "-w", "-shared", "-fPIC",
                                                        "-x", "c", "-", "-o", folder.path("model.so")},
                                          .input = compiled->native_code()->source()});
  ASSERT_TRUE(made.succeeded()) << made.errors;
  compiled->native_code()->adopt(folder.path("model.so"));

  const auto slow = interpreted->stepper();
  const auto fast = compiled->stepper();
  std::set<State> done;
  std::set<State> found = {State()};
  while (!found.empty()) {
    const State state = std::move(found.extract(found.begin()).value());
    if (!done.insert(state).second) continue;
    ASSERT_EQ(edges_of(*slow, state, found), edges_of(*fast, state, found));
    std::array<std::uint64_t, 2> values{};
    if (!state.empty()) {
      EXPECT_TRUE(slow->evaluate(state, {&values[0], 1}) && fast->evaluate(state, {&values[1], 1}));
    }
    EXPECT_EQ(values[0], values[1]);
  }
  EXPECT_GT(done.size(), 20U);
  EXPECT_TRUE(std::ranges::equal(slow->coverage(), fast->coverage()));
}

TEST(Executors, AgreeUnreduced) { expect_equal_executors({}); }
TEST(Executors, AgreeReduced) { expect_equal_executors({.reductions = Reductions::all()}); }
TEST(Executors, AgreeOnEvents) {
  expect_equal_executors({.events = {.prints = true, .channels = {"board"}, .changes = {"served"}}});
}

TEST(Events, FollowTheirStepsOrder) {
  const testing::ModelFolder folder;
  const auto model =
      folder
          .load(
              "mtype = { hi }; chan c[2] = [0] of { mtype, byte }; byte x;\n"
              "active proctype s() { atomic { printf(\"a%d\", 1); printf(\"b\\nc\"); c[1]!hi(7) } }\n"
              "active proctype r() { c[1]?hi(x) }")
          ->build({.events = {.prints = true, .channels = {"c"}, .changes = {"x"}}});
  const auto stepper = model->stepper();
  Successors start;
  Successors out;
  stepper->initial_states(start);
  stepper->expand(start.target(start.edges()[0]), out);
  std::vector<std::string> labels;
  for (const Event& event : out.events(out.edges()[0])) labels.emplace_back(event.label);
  EXPECT_THAT(labels, ::testing::ElementsAre("a1b", "c[1]!hi,7", "c", "x=7"));
}

}  // namespace
}  // namespace trawl::promela
