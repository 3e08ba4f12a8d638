#include <gtest/gtest.h>

#include "logic/automaton.hpp"
#include "logic/evaluate.hpp"
#include "logic/hoa.hpp"
#include "logic/limits.hpp"
#include "support/formula_text.hpp"
#include "support/random_formula.hpp"

namespace trawl::logic {
namespace {

const std::vector<std::string> abc{"a", "b", "c"};

Formula parse(const std::string& text) {
  testing::FormulaText reader;
  reader.names = abc;
  return reader.parse(text);
}

/// Bit i of a letter is atom i.
Word word_of(std::vector<unsigned> letters, std::optional<std::size_t> loop) {
  const std::size_t length = letters.size();
  return {length, loop, [letters = std::move(letters)](std::size_t at, std::uint32_t atom) {
            return (letters[at] >> atom & 1) != 0;
          }};
}

std::vector<unsigned> random_letters(std::mt19937_64& random) {
  std::vector<unsigned> letters(1 + random() % 6);
  for (unsigned& letter : letters) letter = random() % 8;
  return letters;
}

/// `pattern` with each # replaced by 0, 1, ..., joined by `joint`.
std::string repeated(const std::string& pattern, int count, const std::string& joint) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    if (i > 0) text += joint;
    for (const char letter : pattern) text += letter == '#' ? std::to_string(i) : std::string(1, letter);
  }
  return text;
}

template <class Action>
std::string refusal(const Action& action) {
  try {
    static_cast<void>(action());
  } catch (const InputError& error) {
    return std::to_string(error.diagnostic().place.line) + ": " + error.what();
  }
  return "accepted";
}

TEST(Evaluate, FollowsTheMeaningOfEachOperator) {
  const Word word = word_of({1, 1, 2, 4}, 2);  // a a (b c) for ever
  for (const char* text : {"a U b", "[]<> b", "<>[] !a", "X X X X b", "b V !c", "!c W b", "!(a && b) W false",
                           "[] (c -> X b)", "a <-> X a", "[] (c -> <> b)"}) {
    EXPECT_EQ(evaluate(parse(text), word), Truth::yes) << text;
  }
  for (const char* text : {"a U c", "[]<> a", "<>[] b", "X b", "c V a", "a W c", "true U false"}) {
    EXPECT_EQ(evaluate(parse(text), word), Truth::no) << text;
  }
}

TEST(Evaluate, LeavesOpenWhatAPrefixDoesNotSettle) {
  const Word prefix = word_of({1, 2}, std::nullopt);
  EXPECT_EQ(evaluate(parse("[] a"), prefix), Truth::no);
  EXPECT_EQ(evaluate(parse("a U b"), prefix), Truth::yes);
  for (const char* text : {"[] !c", "<> c", "X X a", "[]<> a"}) {
    EXPECT_EQ(evaluate(parse(text), prefix), Truth::open) << text;
  }
}

TEST(Translate, AgreesWithDirectEvaluationOnRandomLassos) {
  std::mt19937_64 random(1);
  int satisfied = 0;
  for (int round = 0; round < 3000; ++round) {
    const Formula formula = testing::random_formula(random, 1 + round % 14, 3);
    const Automaton automaton = translate(formula);
    for (int trial = 0; trial < 25; ++trial) {
      const std::vector<unsigned> letters = random_letters(random);
      const Word lasso = word_of(letters, random() % letters.size());
      const Truth truth = evaluate(formula, lasso);
      ASSERT_EQ(accepts(automaton, lasso), truth) << to_text(formula, abc);
      const Word prefix = word_of(letters, std::nullopt);
      for (const Truth early : {evaluate(formula, prefix), accepts(automaton, prefix)}) {
        ASSERT_TRUE(early == Truth::open || early == truth) << to_text(formula, abc);
      }
      satisfied += truth == Truth::yes ? 1 : 0;
    }
  }
  EXPECT_GT(satisfied, 25'000);
  EXPECT_LT(satisfied, 50'000);
}

TEST(Translate, GivesTheLeastAutomataForUsualFormulas) {
  const std::pair<const char*, std::size_t> sizes[] = {{"[] a", 2},          {"<> a", 1},
                                                       {"<>[] a", 1},        {"[]<> a", 2},
                                                       {"a U b", 2},         {"[] (a -> <> b)", 2},
                                                       {"[] (a -> X b)", 3}, {"[]<> a -> [] (b -> <> c)", 2},
                                                       {"a || !a", 1},       {"[]<> a -> []<> b", 2}};
  for (const auto& [text, states] : sizes) {
    EXPECT_EQ(translate(apply(Op::negation, parse(text))).states.size(), states) << text;
  }
}

TEST(Translate, KnowsWhereReachabilityIsEnough) {
  for (const char* text : {"[] a", "a W b", "[] (a -> X b)", "[] (a -> [] b)", "a", "[] (a -> (b V c))"}) {
    EXPECT_TRUE(is_terminal(translate(apply(Op::negation, parse(text))))) << text;
  }
  for (const char* text : {"<> a", "a U b", "[] (a -> <> b)", "<>[] a"}) {
    EXPECT_FALSE(is_terminal(translate(apply(Op::negation, parse(text))))) << text;
  }
}

TEST(Translate, FairnessAssumptionsCostSetsAndNoStates) {
  for (const int count : {8, 64}) {
    const Automaton weak = translate(parse("!((" + repeated("[]<> p#", count, " && ") + ") -> []<> b)"));
    EXPECT_EQ(weak.states.size(), 2U);
    EXPECT_EQ(weak.sets, static_cast<std::uint32_t>(count));
  }
  const Automaton strong =
      translate(parse("!((" + repeated("([]<> e# -> []<> t#)", 8, " && ") + ") -> []<> b)"));
  EXPECT_LE(strong.states.size(), 257U);
}

TEST(Translate, TakesLongFormulas) {
  EXPECT_EQ(
      translate(parse("!" + repeated("<> (p# && ", 100, "") + "a" + std::string(100, ')'))).states.size(),
      100U);
  EXPECT_EQ(translate(parse("[] (" + repeated("p#", 500, " || ") + ")")).states.size(), 1U);
}

TEST(Translate, RefusesWhatIsPastALimit) {
  const auto refusal_of = [](const Formula& formula) { return refusal([&] { return translate(formula); }); };
  EXPECT_EQ(refusal_of(parse(repeated("[]<> p#", 65, " && "))),
            "0: this property needs 65 acceptance sets, and the limit is 64");
  EXPECT_EQ(refusal_of(parse(repeated("p#", 1025, " && "))),
            "0: this formula has 1025 different conditions, and the limit is 1024");
  EXPECT_EQ(refusal_of(parse(repeated("<> p#", 40, " && "))),
            "0: this property needs too large an automaton");
  Formula deep = atom(0);
  for (std::size_t i = 0; i < limit::nesting; ++i) deep = apply(Op::next, std::move(deep));
  EXPECT_EQ(translate(deep).states.size(), limit::nesting + 2);
  EXPECT_EQ(refusal_of(apply(Op::next, deep)), "0: this formula is nested more than 2000 deep");
}

TEST(Formula, NamesThePremisesThatSpeakOfOneState) {
  const std::vector<Formula> premises = premises_of(parse("([]<> a -> [] ((a && b) -> <> c)) && (c -> b)"));
  ASSERT_EQ(premises.size(), 2U);
  EXPECT_EQ(to_text(premises[0], abc), "a && b");
  EXPECT_EQ(to_text(premises[1], abc), "c");
}

TEST(Hoa, KeepsTheLanguageThroughWritingAndReading) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 300; ++round) {
    const Formula formula = testing::random_formula(random, 8, 3);
    HoaFile file = read_hoa(write_hoa(translate(formula), abc), "a.hoa");
    for (std::uint32_t& id : file.automaton.atoms) id = file.propositions[id].text[0] - 'a';
    for (int trial = 0; trial < 10; ++trial) {
      const std::vector<unsigned> letters = random_letters(random);
      const Word lasso = word_of(letters, random() % letters.size());
      ASSERT_EQ(accepts(file.automaton, lasso), evaluate(formula, lasso)) << to_text(formula, abc);
    }
  }
}

TEST(Hoa, ReadsEveryWayOfWritingLabelsAndMarks) {
  // All say []<> a.
  for (const char* rest : {
           "Start: 0 Acceptance: 1 Inf(0) --BODY-- State: 0 \"only\" [0] 0 {0} [!0] 0",
           "Start: 0 Acceptance: 2 (t & Inf(!1)) --BODY-- State: 0 0 {1} 0 {0}",
           "Alias: @not-a !0 Start: 0 Start: 1 acc-name: Buchi /* note */ Acceptance: 1 Inf(0) "
           "properties: state-labels --BODY-- State: [!@not-a] 0 {0} 0 1 State: [@not-a | f] 1 0 1",
       }) {
    const HoaFile file = read_hoa(std::string("HOA: v1 AP: 1 \"x == 1\" ") + rest + " --END--", "a.hoa");
    EXPECT_EQ(file.propositions.at(0).text, "x == 1");
    EXPECT_EQ(accepts(file.automaton, word_of({0, 0, 1}, 1)), Truth::yes) << rest;
    EXPECT_EQ(accepts(file.automaton, word_of({1, 1, 0}, 2)), Truth::no) << rest;
  }
}

TEST(Hoa, RefusesWithTheLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"Acceptance: 1 Fin(0) --BODY--", "2: only Buchi and generalised Buchi acceptance are supported"},
      {"Acceptance: 2 Inf(0) | Inf(1)", "2: only Buchi and generalised Buchi acceptance are supported"},
      {"Acceptance: 1 Inf(1)", "2: the Acceptance item declares no set 1"},
      {"--BODY--", "2: the header has no Acceptance item"},
      {"Magic: 1", "2: the header item Magic is not supported"},
      {"Acceptance: 0 t --BODY--\nState: 0 [1] 0", "3: the AP item declares no proposition 1"},
      {"Acceptance: 0 t --BODY--\nState: 0 [t] 0 & 1", "3: alternating automata are not supported"},
      {"States: 1 Acceptance: 0 t --BODY--\nState: 0 [t] 1", "3: the States item declares no state 1"},
      {"Acceptance: 0 t --BODY--\nState: 0 0",
       "3: a state needs a label on every edge, or else one edge for each letter"},
      {"Acceptance: 0 t --BODY-- State: 0\nState: 0", "3: this state is listed twice"}};
  for (const auto& [rest, message] : cases) {
    const std::string text = std::string("HOA: v1 Start: 0 AP: 1 \"a\"\n") + rest + " --END--";
    EXPECT_EQ(refusal([&] { return read_hoa(text, "a.hoa"); }), message);
  }
}

}  // namespace
}  // namespace trawl::logic
