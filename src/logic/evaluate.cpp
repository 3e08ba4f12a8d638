// Checks a counterexample without the translation that found it. Each subformula gets a truth value at each
// position of the word, from the atoms up. `U` is a fixed point, which two backward passes reach on a lasso
// (Markey and Schnoebelen, "Model Checking a Path", 2003).

#include "logic/evaluate.hpp"

#include <algorithm>
#include <cassert>
#include <map>
#include <set>
#include <utility>

#include "logic/normal_form.hpp"

namespace trawl::logic {
namespace {

using Truths = std::vector<Truth>;

Truth opposite(Truth value) {
  return value == Truth::open ? value : value == Truth::no ? Truth::yes : Truth::no;
}

/// Kleene's three values. A prefix gets one more position, which repeats and where every atom is open.
class Evaluation {
 public:
  explicit Evaluation(const Word& word)
      : word_(word),
        size_(word.loop ? word.length : word.length + 1),
        loop_(word.loop.value_or(word.length)) {}

  [[nodiscard]] Truths of(const Formula& formula) const {
    const auto operand = [&](std::size_t index) { return of(formula.operands[index]); };
    switch (formula.op) {
      case Op::truth:
        return constant(Truth::yes);
      case Op::falsity:
        return constant(Truth::no);
      case Op::atom:
        return of_atom(formula.atom);
      case Op::negation:
        return negated(operand(0));
      case Op::conjunction:
        return fold(formula, Truth::yes, least);
      case Op::disjunction:
        return fold(formula, Truth::no, greatest);
      case Op::implication:
        return pointwise(negated(operand(0)), operand(1), greatest);
      case Op::equivalence:
        return pointwise(operand(0), operand(1), [](Truth a, Truth b) {
          return greatest(least(a, b), least(opposite(a), opposite(b)));
        });
      case Op::next:
        return shifted(operand(0));
      case Op::eventually:
        return until(constant(Truth::yes), operand(0), Truth::no);
      case Op::always:
        return until(operand(0), constant(Truth::no), Truth::yes);
      case Op::until:
        return until(operand(0), operand(1), Truth::no);
      case Op::weak_until:
        return until(operand(0), operand(1), Truth::yes);
      case Op::release:
        return negated(until(negated(operand(0)), negated(operand(1)), Truth::no));
    }
    return {};
  }

 private:
  using Operation = Truth (*)(Truth, Truth);
  static Truth least(Truth a, Truth b) { return std::min(a, b); }
  static Truth greatest(Truth a, Truth b) { return std::max(a, b); }

  [[nodiscard]] Truths constant(Truth value) const { return Truths(size_, value); }

  [[nodiscard]] Truths of_atom(std::uint32_t atom) const {
    Truths values = constant(Truth::open);
    for (std::size_t at = 0; at < word_.length; ++at)
      values[at] = word_.holds(at, atom) ? Truth::yes : Truth::no;
    return values;
  }

  static Truths negated(Truths values) {
    std::ranges::transform(values, values.begin(), opposite);
    return values;
  }

  static Truths pointwise(Truths a, const Truths& b, Operation operation) {
    std::ranges::transform(a, b, a.begin(), operation);
    return a;
  }

  [[nodiscard]] Truths fold(const Formula& formula, Truth neutral, Operation operation) const {
    Truths values = constant(neutral);
    for (const Formula& operand : formula.operands)
      values = pointwise(std::move(values), of(operand), operation);
    return values;
  }

  [[nodiscard]] Truths shifted(Truths values) const {
    const Truth after_the_end = values[loop_];
    values.erase(values.begin());
    values.push_back(after_the_end);
    return values;
  }

  /// `for_ever` is the answer where `left` always holds and `right` never does. The first pass settles the
  /// loop's first position, and the second all others.
  [[nodiscard]] Truths until(const Truths& left, const Truths& right, Truth for_ever) const {
    Truths values = constant(for_ever);
    for (int pass = 0; pass < 2; ++pass) {
      Truth later = values[loop_];
      for (std::size_t at = size_; at-- > 0;)
        later = values[at] = greatest(right[at], least(left[at], later));
    }
    return values;
  }

  const Word& word_;
  std::size_t size_;
  std::size_t loop_;
};

std::vector<std::uint64_t> letter_at(const Automaton& automaton, const Word& word, std::size_t position) {
  std::vector<std::uint64_t> letter(words_for(automaton.atoms.size()));
  for (std::size_t variable = 0; variable < automaton.atoms.size(); ++variable) {
    if (word.holds(position, automaton.atoms[variable]))
      letter[variable / 64] |= std::uint64_t{1} << variable % 64;
  }
  return letter;
}

/// For each state that some run over a stretch of the word ends in, the sets that those runs visit.
using Runs = std::map<std::uint32_t, std::uint64_t>;

Runs run(const Automaton& automaton, const Word& word, std::uint32_t start, std::size_t from,
         std::size_t to) {
  Runs runs{{start, 0}};
  for (std::size_t position = from; position < to && !runs.empty(); ++position) {
    const std::vector<std::uint64_t> letter = letter_at(automaton, word, position);
    Runs longer;
    for (const auto& [state, marks] : runs) {
      for (const auto& [target, label] : automaton.states[state]) {
        if (automaton.conditions.holds(label.guard, letter))
          longer[target] |= marks | automaton.marks(label, letter);
      }
    }
    runs = std::move(longer);
  }
  return runs;
}

/// Decides by a second automaton, whose one letter is a whole turn of the loop.
bool accepts_lasso(const Automaton& automaton, const Word& word) {
  Automaton turns{.states = std::vector<std::vector<Transition>>(automaton.states.size() + 1)};
  std::vector<std::uint32_t> pending;
  std::set<std::uint32_t> seen;
  const auto connect = [&](std::uint32_t source, const Runs& runs) {
    for (const auto& [state, marks] : runs) {
      Transition& turn = turns.states[source].emplace_back(Transition{state + 1});
      for (std::uint32_t set = 0; set < automaton.sets; ++set) {
        if ((marks >> set & 1) == 0) turn.label.gaps.push_back({set, every_letter});
      }
      if (seen.insert(state).second) pending.push_back(state);
    }
  };
  connect(0, run(automaton, word, 0, 0, *word.loop));
  while (!pending.empty()) {
    const std::uint32_t state = pending.back();
    pending.pop_back();
    connect(state + 1, run(automaton, word, state, *word.loop, word.length));
  }
  return std::ranges::any_of(decompose(turns).components, &Component::accepting);
}

}  // namespace

Truth evaluate(const Formula& formula, const Word& word) {
  assert(!word.loop || *word.loop < word.length);
  return Evaluation(word).of(formula).front();
}

Truth accepts(const Automaton& automaton, const Word& word) {
  if (word.loop) return accepts_lasso(automaton, word) ? Truth::yes : Truth::no;
  const Runs runs = run(automaton, word, 0, 0, word.length);
  if (automaton.sink && runs.contains(*automaton.sink)) return Truth::yes;
  return runs.empty() || automaton.states[0].empty() ? Truth::no : Truth::open;
}

Condition condition_of(const Formula& formula, Automaton& automaton) {
  for (const std::uint32_t id : atoms_of(formula)) {
    if (std::ranges::count(automaton.atoms, id) == 0) automaton.atoms.push_back(id);
  }
  NormalForm formulas(automaton.conditions, automaton.atoms);
  const NormalForm::Id id = formulas.add(formula);
  assert(formulas[id].kind == NormalForm::Kind::condition);
  return formulas[id].condition;
}

}  // namespace trawl::logic
