#include "logic/stuttering.hpp"

#include <gtest/gtest.h>

#include "logic/evaluate.hpp"
#include "logic/streett.hpp"
#include "support/formula_text.hpp"
#include "support/random_formula.hpp"

namespace trawl::logic {
namespace {

Formula read(const std::string& text) {
  testing::FormulaText reader;
  reader.names = {"a", "b", "c"};
  return reader.parse(text);
}

/// Bit i of a letter is atom i.
struct Lasso {
  std::vector<unsigned> letters;
  std::size_t loop = 0;

  [[nodiscard]] Word word() const {
    return {letters.size(), loop,
            [this](std::size_t at, std::uint32_t atom) { return (letters[at] >> atom & 1) != 0; }};
  }
};

/// Whether repeating one letter of some short lasso over one atom changes the formula's value.
bool counts_on_short_lassos(const Formula& formula) {
  for (std::size_t length = 1; length <= 5; ++length) {
    for (unsigned bits = 0; bits < 1U << length; ++bits) {
      Lasso lasso;
      for (std::size_t at = 0; at < length; ++at) lasso.letters.push_back(bits >> at & 1);
      for (; lasso.loop < length; ++lasso.loop) {
        const Truth plain = evaluate(formula, lasso.word());
        for (std::size_t at = 0; at < length; ++at) {
          Lasso longer{lasso.letters, lasso.loop + (at < lasso.loop ? 1 : 0)};
          longer.letters.insert(longer.letters.begin() + static_cast<std::ptrdiff_t>(at), lasso.letters[at]);
          if (evaluate(formula, longer.word()) != plain) return true;
        }
      }
    }
  }
  return false;
}

TEST(Stuttering, IsIgnoredWithoutNextAndBySomeFormulasWithIt) {
  for (const char* text : {"[] (a -> <> b)", "a U (b U c)", "[]<> a && []<> b && <>[] c", "<> (a && X !a)",
                           "[]<> (a && X (!a && b))"})
    EXPECT_EQ(stuttering_of(translate(read(text))), Stuttering::ignored) << text;
  for (const char* text : {"X a", "[] (a -> X b)", "[]<> (a && X a)", "<>[] (a -> X !a)"})
    EXPECT_EQ(stuttering_of(translate(read(text))), Stuttering::noticed) << text;
}

TEST(Stuttering, AgreesWithRepeatingLettersOfLassos) {
  std::mt19937_64 random(1);
  int noticed = 0;
  int missed = 0;
  for (int i = 0; i < 300; ++i) {
    const Formula formula = testing::random_formula(random, 1 + random() % 5, 1);
    const bool is_ignored = stuttering_of(translate(formula)) == Stuttering::ignored;
    const bool counts = counts_on_short_lassos(formula);
    ASSERT_FALSE(is_ignored && counts) << to_text(formula, {"a"});
    noticed += counts ? 1 : 0;
    missed += !is_ignored && !counts ? 1 : 0;
  }
  EXPECT_GT(noticed, 15);
  // The test is exact for the language, but also asks that the sink is reached in time.
  EXPECT_LE(missed, 3);
}

TEST(Stuttering, GivesUpOnLargeAutomata) {
  Automaton ring{.states = std::vector<std::vector<Transition>>(65)};
  for (std::uint32_t state = 0; state < 65; ++state) ring.states[state] = {{(state + 1) % 65}};
  EXPECT_EQ(stuttering_of(ring), Stuttering::too_large);
}

TEST(StreettPairs, AreFoundInTheirUsualForms) {
  for (const char* premise : {"[]<> a -> []<> b", "<>[] !a || []<> b", "!([]<> a && <>[] !b)",
                              "[] ([]<> a -> <> b)", "[]<> (a && !c) -> ([]<> b || []<> c)"}) {
    const StreettSplit split = split_off_pairs(read("!((" + std::string(premise) + ") -> <> c)"), 8);
    EXPECT_EQ(split.pairs.size(), 1U) << premise;
    EXPECT_EQ(split.rest, read("!<> c")) << premise;
  }
  for (const char* text :
       {"[]<> a -> <> b", "([]<> a && []<> c) -> []<> b", "!([]<> a -> []<> b)", "[]<> X a -> []<> b"})
    EXPECT_TRUE(split_off_pairs(read(text), 8).pairs.empty()) << text;
}

TEST(StreettPairs, MeanWhatTheFormulaDid) {
  std::mt19937_64 random(2);
  const std::vector<std::string> parts{"[]<> a", "<>[] b", "[]<> !c", "<> a", "!<>[] (a || c)", "![]<> b"};
  const auto part = [&] { return parts[random() % parts.size()]; };
  const auto joined = [&](const std::string& left, const std::string& right) {
    const std::vector<std::string> fronts{"(", "(", "!(", "[] (", "<> ("};
    const std::vector<std::string> joints{") -> (", ") || (", ") && ("};
    return fronts[random() % fronts.size()] + '(' + left + joints[random() % 3] + right + "))";
  };
  std::size_t pairs = 0;
  for (int i = 0; i < 1500; ++i) {
    const Formula formula = read(joined(joined(part(), part()), joined(part(), part())));
    const StreettSplit split = split_off_pairs(formula, 1 + i % 2);
    pairs += split.pairs.size();
    Formula whole = split.rest;
    const auto often = [](const Formula& state) { return apply(Op::always, apply(Op::eventually, state)); };
    for (const auto& [request, grant] : split.pairs)
      whole = apply(Op::conjunction, whole, apply(Op::implication, often(request), often(grant)));
    for (int word = 0; word < 20 && !split.pairs.empty(); ++word) {
      Lasso lasso{std::vector<unsigned>(1 + random() % 4)};
      for (unsigned& letter : lasso.letters) letter = random() % 8;
      lasso.loop = random() % lasso.letters.size();
      ASSERT_EQ(evaluate(whole, lasso.word()), evaluate(formula, lasso.word()))
          << to_text(formula, {"a", "b", "c"});
    }
  }
  EXPECT_GT(pairs, 50U);
}

}  // namespace
}  // namespace trawl::logic
