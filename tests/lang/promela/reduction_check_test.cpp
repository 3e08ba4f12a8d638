// The checks of the analysis must be able to fail. Each test gives one a wrong analysis.

#include "lang/promela/reduction_check.hpp"

#include <gmock/gmock.h>

#include "lang/promela/loaded.hpp"

namespace trawl::promela::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr std::size_t all_states = 10'000;

Lowered lowered(std::string_view text) { return lower_sources(ModelFolder().read(text)); }

/// The true analysis passes; that of the program after `mislead` fails with `complaint`.
void expect_caught(std::string_view text, const Request& request, void (*mislead)(System&),
                   const char* complaint) {
  const System system = prepare(lowered(text).program, request);
  Checked checked;
  check_ample_sets(without_claim(system), system, all_states, checked);
  System misled = system;
  mislead(misled);
  EXPECT_THAT([&] { check_ample_sets(without_claim(system), misled, all_states, checked); },
              ThrowsMessage<UnsoundReduction>(HasSubstr(complaint)));
}

const Request partial_order{.actors = true, .reductions = {.partial_order = true}};

TEST(ReductionCheck, CatchesARunThatRevivesAChannel) {
  expect_caught(
      "chan asks = [1] of { chan };\n"
      "active proctype server() { chan to; end: do :: asks?to -> to!1 od }\n"
      "proctype client(bit idle) { chan box = [2] of { bit }; if :: idle -> end: false :: else -> asks!box "
      "fi }\n"
      "init { run client(0); _nr_pr == 2; run client(1) }",
      partial_order, [](System& system) { system.program.proctypes[1].channels.clear(); }, "run client(1)");
}

TEST(ReductionCheck, CatchesWritesThatDoNotCommute) {
  expect_caught(
      "byte x; active proctype p() { x = 1; end: false } active proctype q() { x = 2; end: false }",
      partial_order,
      [](System& system) {
        for (Step& step : system.program.steps) step.stores.clear();
      },
      "do not commute");
}

TEST(ReductionCheck, CatchesAVisibleStep) {
  Request request = partial_order;
  request.atoms = {0};
  expect_caught(
      "byte x; active proctype p() { x = 1 } active proctype q() { skip } ltl { [] (x == 0) }", request,
      [](System& system) { system.program.atoms.clear(); }, "can see");
}

TEST(ReductionCheck, CatchesAProcessThatIsPutOffForEver) {
  Request request = partial_order;
  request.cycles = true;
  expect_caught(
      "active [2] proctype p() { bit b; do :: b = 1 - b od }", request,
      [](System& system) { system.request.cycles = false; }, "cycle of ample sets");
}

TEST(ReductionCheck, CatchesAnAmpleSetThatNeverEnds) {
  Request request = partial_order;
  request.cycles = true;
  expect_caught(
      "active [2] proctype p() { bit b; atomic { skip; do :: b = 1 - b :: break od } }", request,
      [](System& system) { system.repeatable.clear(); }, "keeps all others from moving");
}

TEST(ReductionCheck, CatchesAStepThatAClaimSees) {
  Request request = partial_order;
  request.claim = "never_0";
  expect_caught(
      "byte x; active proctype p() { x = 1 } active proctype q() { skip } never { accept: do :: x == 0 od }",
      request, [](System& system) { system.claim = none; }, "can see");
}

TEST(ReductionCheck, CatchesASendThatHidesAWaitingReceiver) {
  Request request = partial_order;
  request.cycles = request.fair = request.may_put_off = true;
  expect_caught(
      "chan c = [2] of { bit }; active proctype p() { do :: c!1 od } active [2] proctype q() { do :: c?_ od "
      "}",
      request, [](System& system) { system.request.fair = false; }, "again and again");
}

TEST(ReductionCheck, CatchesARunThatIsTakenForAnother) {
  expect_caught(
      "byte a[2]; proctype p(byte i) { a[i] = _pid } init { byte k; run p(0); for (k : 0 .. 1) { run p(k) } "
      "}",
      partial_order,
      [](System& system) {
        for (Step& step : system.program.steps)
          if (step.spawn && !step.spawn->arguments[0].is_constant())
            step.spawn = Box(Spawn{.proctype = step.spawn->proctype, .arguments = {constant(1)}});
      },
      "do not commute");
}

TEST(ReductionCheck, CatchesARemovalThatCanBeNoticed) {
  for (const char* const text :
       {"byte x; proctype p() { x = _pid } init { run p(); run p(); assert(x < 9) }",
        "proctype p() { skip; printf(\"p\") } init { run p(); _nr_pr == 2 }",
        "chan post = [1] of { chan }; proctype p() { chan box = [1] of { bit }; post!box }\n"
        "init { chan to; run p(); post?to; to!1 }"}) {
    System system = prepare(lowered(text).program, {.actors = true, .reductions = {.merging = true}});
    Checked checked;
    check_prompt_removal(system, all_states, checked);
    system.program.points[system.program.proctypes[0].end].vanishes = true;
    EXPECT_THAT([&] { check_prompt_removal(system, all_states, checked); },
                ThrowsMessage<UnsoundReduction>(HasSubstr("when a process was removed")))
        << text;
  }
}

TEST(ReductionCheck, CatchesMergingThatHidesAFalseTimeout) {
  const Lowered model = lowered(
      "active proctype p() { bit b; do :: timeout -> b = 1 - b od } active proctype q() { timeout -> skip }");
  Request request{.actors = true, .cycles = true, .fair = true, .reductions = {.merging = true}};
  Checked checked;
  check_merged_steps(prepare(model.program, request), all_states, checked);

  request.fair = false;
  System unfair = prepare(model.program, request);
  unfair.request.fair = true;
  EXPECT_THAT([&] { check_merged_steps(unfair, all_states, checked); },
              ThrowsMessage<UnsoundReduction>(HasSubstr("changes who else can move")));
}

}  // namespace
}  // namespace trawl::promela::testing
