// Whole runs of the program on small models whose answers can be seen by eye.

#include <gmock/gmock.h>

#include "base/files.hpp"
#include "base/process.hpp"
#include "report/json.hpp"

namespace trawl {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using Words = std::vector<std::string>;

class Temporal : public ::testing::Test {
 protected:
  void save(const std::string& name, const std::string& text) {
    write_file(folder_.path() + '/' + name, text);
  }

  int trawl(Words words) {
    words.insert(words.begin(), environment_value("TRAWL_PROGRAM"));
    const CommandResult end = run_command({.arguments = words,
                                           .environment = {"TRAWL_CACHE=" + folder_.path() + "/cache"},
                                           .folder = folder_.path(),
                                           .time_limit = std::chrono::minutes(2)});
    output = end.output;
    errors = end.errors;
    return end.end == CommandResult::End::exited ? end.code : -1;
  }

  /// "name=verdict" for each property. Every counterexample must replay.
  std::string check(const std::string& model, Words options = {}) {
    save("m.pml", model);
    options.insert(options.begin(), {"check", "m.pml", "--json", "r.json"});
    if (trawl(options) == 2) return "refused";
    const std::pair shown{output, errors};
    stored = read_file(folder_.path() + "/r.json");
    const Json result = Json::parse(stored);
    std::string verdicts;
    for (const Json& property : result["properties"].array()) {
      const std::string& name = property["name"].string();
      verdicts += (verdicts.empty() ? "" : " ") + name + '=' + property["verdict"].string();
      if (property.find("trace") == nullptr) continue;
      EXPECT_EQ(trawl({"replay", "m.pml", "r.json", "--property", name}), 10) << errors;
    }
    std::tie(output, errors) = shown;
    return verdicts;
  }

  /// The verdict on one formula, which reductions must not change.
  std::string ltl(const std::string& model, const std::string& formula, Words options = {}) {
    options.insert(options.end(), {"--ltl", formula});
    const std::string reduced = check(model, options);
    options.emplace_back("--no-reduce");
    EXPECT_EQ(check(model, options), reduced) << formula;
    return reduced.substr(reduced.find('=') + 1);
  }

  /// Replays the last result with `from` replaced by `to`.
  int replay_edited(const std::string& from, const std::string& to) {
    std::string text = stored;
    save("edited.json", text.replace(text.find(from), from.size(), to));
    return trawl({"replay", "m.pml", "edited.json"});
  }

  std::string output;
  std::string errors;
  std::string stored;

 private:
  TemporaryFolder folder_;
};

const std::string busy_and_lazy = R"(bool lamp, served;
active proctype Busy() { do :: lamp = !lamp od }
active proctype Lazy() { served = true })";

TEST_F(Temporal, AnUnfairCycleSaysWhoStarvesAndSuggestsFairness) {
  EXPECT_EQ(ltl(busy_and_lazy, "<> served"), "violated");
  EXPECT_THAT(output, HasSubstr("Steps 1 to 2 repeat for ever, with moves of Busy(0)."));
  EXPECT_THAT(output, HasSubstr("although always able to: Lazy(1) at m.pml:3."));
  EXPECT_THAT(output, HasSubstr("give --fair"));
  EXPECT_EQ(ltl(busy_and_lazy, "<> served", {"--fair"}), "holds");
}

TEST_F(Temporal, SaysSoIfACycleClosesOnlyUpToDeadValues) {
  const std::string model = "int laps; bool home; active proctype P() { do :: laps++ od }";
  EXPECT_EQ(check(model, {"--ltl", "<> home"}), "formula_0=violated");
  EXPECT_THAT(output, HasSubstr("Only laps may differ from turn to turn"));
}

TEST_F(Temporal, LossySearchesFindCyclesAndProveNothing) {
  for (const Words& how : {Words{"--store", "bitstate"}, Words{"--search", "swarm"}}) {
    EXPECT_EQ(ltl(busy_and_lazy, "<> served", {how[0], how[1], "--memory", "200M"}), "violated");
    EXPECT_EQ(ltl(busy_and_lazy, "<> served", {how[0], how[1], "--memory", "200M", "--fair"}), "unknown");
  }
}

TEST_F(Temporal, WeakFairnessDoesNotHelpAGuardThatComesAndGoes) {
  const std::string model = R"(bool lamp, served;
    active proctype Busy() { do :: lamp = !lamp od }
    active proctype Shy() { atomic { lamp -> served = true } })";
  EXPECT_EQ(ltl(model, "<> served", {"--fair"}), "violated");
  EXPECT_THAT(output, HasSubstr("only now and then"));
  EXPECT_THAT(output, Not(HasSubstr("give --fair")));
  EXPECT_EQ(ltl(model, "([]<> lamp -> <> served) -> <> served", {"--fair"}), "holds");
}

TEST_F(Temporal, ReplayRefusesARunThatIsNotClosedFairOrBad) {
  ASSERT_EQ(ltl(busy_and_lazy, "<> (served && lamp)"), "violated");
  EXPECT_EQ(replay_edited("\"loop\": 0", "\"loop\": 1"), 2);
  EXPECT_THAT(errors, HasSubstr("does not close"));
  EXPECT_EQ(replay_edited("\"loop\": 0", "\"loop\": 2"), 2);
  EXPECT_THAT(errors, HasSubstr("not final"));
  EXPECT_EQ(replay_edited("\"loop\": 0", "\"loop\": 9"), 2);
  EXPECT_EQ(replay_edited("\"loop\": 0", "\"loop\": null"), 2);
  EXPECT_THAT(errors, HasSubstr("does not violate"));
  EXPECT_EQ(replay_edited("\"fair\": false", "\"fair\": true"), 2);
  EXPECT_THAT(errors, HasSubstr("unfair to process 1"));
}

TEST_F(Temporal, ResultsOfFormatOneStillReplay) {
  for (const std::string name : {"result-1.pml", "result-1.json"})
    save(name, read_file("tests/temporal/fixtures/" + name));
  for (const char* property :
       {"soon", "second", "restless", "never_0", "claim_0", "invariant_0", "acceptance", "non-progress"}) {
    EXPECT_EQ(trawl({"replay", "result-1.pml", "result-1.json", "--property", property}), 10) << errors;
  }
}

TEST_F(Temporal, FiniteFailuresEndAtTheBadState) {
  const std::string model = "byte n; active proctype Up() { do :: n = (n + 1) % 9 od }";
  EXPECT_EQ(check(model, {"--invariant", "n < 4", "--shortest"}), "invariant_0=violated");
  EXPECT_THAT(output, HasSubstr("fails after 4 steps"));
  EXPECT_EQ(check(model, {"--invariant", "n < 9"}), "invariant_0=holds");
  EXPECT_EQ(ltl(model, "[] (n != 2) && []<> (n == 0)"), "violated");
  EXPECT_THAT(stored, HasSubstr("\"loop\": null"));
  EXPECT_EQ(ltl(model, "[] (n == 2 -> <> (n == 1 && !X true))"), "violated");
}

TEST_F(Temporal, NextCountsEveryStep) {
  const std::string model = "bit seen; active proctype P() { byte own; own = 1; own = 2; seen = 1 }";
  EXPECT_EQ(ltl(model, "X X X seen"), "holds");
  EXPECT_EQ(ltl(model, "X X seen"), "violated");
  EXPECT_EQ(ltl(model, "X X X X X X X !seen"), "violated");
  EXPECT_EQ(check(model, {"--ltl", "X !seen"}), "formula_0=holds");
  EXPECT_THAT(output, HasSubstr("reduction are off, since X counts steps"));
}

TEST_F(Temporal, TheDefaultIsAllThatTheModelHas) {
  const std::string model = "bit b; active proctype P() { do :: b = 1; progress: b = 0; accept: b = 0 od }\n";
  const std::string safety = "assertions=holds deadlock=holds errors=holds ";
  EXPECT_EQ(check(model), safety + "acceptance=violated non-progress=holds");
  EXPECT_EQ(check(model + "ltl soon { <> b }"), safety + "soon=holds acceptance=violated non-progress=holds");
  EXPECT_EQ(check(model + "ltl often { []<> b }"), safety + "often=violated non-progress=holds");
  EXPECT_THAT(output, HasSubstr("accept label"));
  EXPECT_EQ(check(model + "ltl soon { <> b }", {"--property", "sonn"}), "refused");
  EXPECT_THAT(errors, HasSubstr("did you mean 'soon'?"));
}

TEST_F(Temporal, ARunThatStopsIsNoNonProgressCycle) {
  EXPECT_EQ(check("active proctype P() { skip }", {"--non-progress"}), "non-progress=holds");
  EXPECT_EQ(check(busy_and_lazy, {"--non-progress"}), "non-progress=violated");
  EXPECT_THAT(errors, HasSubstr("no process has a progress label"));
}

TEST_F(Temporal, ClaimsComeFromFiles) {
  save("never.pml", "never { accept: do :: !served od }");
  save("claim.hoa", R"(HOA: v1 Start: 0 AP: 1 "served == true" Acceptance: 1 Inf(0)
                       --BODY-- State: 0 {0} [!0] 0 --END--)");
  const Words claims{"--claim", "never.pml", "--claim", "claim.hoa"};
  EXPECT_EQ(check(busy_and_lazy, claims), "claim_0=violated claim_1=violated");
  EXPECT_EQ(check(busy_and_lazy, {"--claim", "never.pml", "--claim", "claim.hoa", "--fair"}),
            "claim_0=holds claim_1=holds");
  EXPECT_EQ(check("active proctype P() { skip }", {"--claim", "claim.hoa"}), "refused");
  EXPECT_THAT(errors, HasSubstr("claim.hoa:1"));
}

TEST_F(Temporal, ARunTimeErrorLeavesTheFormulaOpen) {
  const std::string model = "byte a[2], i; active proctype P() { i = 1; i = 2; ";
  EXPECT_EQ(check(model + "a[i] = 1 }", {"--ltl", "[] (i < 3)"}), "formula_0=unknown errors=violated");
  EXPECT_EQ(ltl(model + "skip }", "[] (a[i] == 0)"), "unknown");
  EXPECT_THAT(output, HasSubstr("one of its conditions has a run-time error after 2 steps"));
  EXPECT_EQ(ltl(model + "skip }", "[] (i < 2 -> a[i] == 0)"), "holds");
}

TEST_F(Temporal, WarnsOfVacuity) {
  const std::string model =
      "bool asked, answered, stuck; active proctype P() { do :: answered = !answered od }";
  EXPECT_EQ(ltl(model, "[] (asked -> <> answered)"), "holds");
  EXPECT_THAT(errors, HasSubstr("its premise `asked` is never true"));
  EXPECT_EQ(ltl(model, "[] (answered -> <> !stuck)"), "holds");
  EXPECT_THAT(errors, HasSubstr("`stuck` never changes: it is false"));
  EXPECT_EQ(ltl(model, "<> answered || [] !answered"), "holds");
  EXPECT_THAT(errors, HasSubstr("holds of any model"));
  for (const char* sound : {"[] !stuck", "[] (answered -> <> !answered)", "!answered"}) {
    EXPECT_EQ(ltl(model, sound), "holds");
    EXPECT_EQ(errors, "") << sound;
  }
}

TEST_F(Temporal, PastTheLastFairPidTheVerdictIsNeverWrong) {
  const std::string crowd = R"(bool lamp, served;
    active proctype Busy() { do :: lamp = !lamp od }
    active [70] proctype Idle() { end: false }
    active proctype Late() { served = true })";
  EXPECT_EQ(ltl(crowd, "<> served", {"--fair"}), "unknown");
  EXPECT_THAT(output, HasSubstr("unfair to process 71"));
  EXPECT_EQ(ltl(crowd, "[]<> lamp", {"--fair"}), "holds");
}

TEST_F(Temporal, TheScoutFindsACycleInASpaceThatCannotBeFinished) {
  const std::string model = R"(int a, b, c; bit lamp;
    active proctype Count() { do :: a++ :: b++ :: c++ od }
    active proctype Blink() { do :: lamp = !lamp od })";
  EXPECT_EQ(check(model, {"--ltl", "<>[] lamp", "--max-states", "1000000"}), "formula_0=violated");
}

// In each case below SPIN 6.5.2 answers otherwise, or refuses the model.

TEST_F(Temporal, ARunThatStopsIsFair) {
  const std::string race = "byte last; active [2] proctype Runner() { last = 10 + _pid }";
  EXPECT_EQ(ltl(race, "<>[] (last == 10)", {"--fair"}), "violated");
  EXPECT_THAT(output, HasSubstr("Nothing can move after that"));
  for (const std::string ending : {"skip", "false"}) {
    const std::string model = "bool on; active proctype P() { on = true; " + ending +
                              " } never { do :: true :: on -> break od; accept: do :: on; on od }";
    EXPECT_EQ(check(model, {"--property", "never_0", "--fair"}), "never_0=violated");
  }
}

TEST_F(Temporal, AFailingAssertionDoesNotMakeAFormulaFalse) {
  EXPECT_EQ(check("byte n; active proctype P() { n++; assert(n > 5); n++ }", {"--ltl", "<> (n == 2)"}),
            "formula_0=holds assertions=violated");
}

TEST_F(Temporal, AlwaysTakesAWholeComparison) {
  EXPECT_EQ(ltl("byte n = 7; active proctype P() { skip }", "[] n == 7"), "holds");
  EXPECT_EQ(ltl("byte n = 7; active proctype P() { n++ }", "[] n == 7"), "violated");
}

TEST_F(Temporal, NpIsAlwaysKeptUpToDate) {
  EXPECT_EQ(ltl("bit b; active proctype P() { do :: b = 0; progress: b = 1 od }", "[]<> np_ && []<> !np_"),
            "holds");
}

TEST_F(Temporal, FormulasMayAskWhetherAChannelIsEmpty) {
  const std::string model = "chan q = [1] of { bit }; active proctype P() { do :: q!1; q?1 od }";
  EXPECT_EQ(ltl(model, "[]<> empty(q) && []<> full(q)"), "holds");
  EXPECT_EQ(ltl(model, "<>[] empty(q)"), "violated");
}

TEST_F(Temporal, ARemoteLabelBelongsToItsProctype) {
  const std::string model = "active proctype A() { end_a: false } active proctype B() { end_b: false }";
  EXPECT_EQ(ltl(model, "[] (A[0]@end_a && !A[1]@end_a)"), "holds");
}

TEST_F(Temporal, AnAcceptLabelInsideAnAtomicCountsWhereverItStands) {
  for (const std::string block : {"atomic", "d_step"}) {
    const std::string body = block + " { n = 1; accept: n = 2; n = 3; n = 0 }";
    for (const char* backend : {"interpreter", "native"}) {
      const Words options{"--acceptance", "--backend", backend};
      EXPECT_EQ(check("active proctype P() { byte n; do :: " + body + " od }", options),
                "acceptance=violated");
      EXPECT_THAT(errors, HasSubstr("SPIN sees it at some places only"));
      EXPECT_EQ(check("active proctype P() { byte n; " + body + " }", options), "acceptance=holds");
    }
  }
}

}  // namespace
}  // namespace trawl
