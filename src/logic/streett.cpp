// An automaton for `[]<> a -> []<> b` must guess whether a stops coming, so each such conjunct can double it.
// A search for cycles can test the same condition on the edges of a cycle, with no state (Lichtenstein and
// Pnueli 1985; Latvala and Heljanko 2000). This finds those conjuncts in the ways that people write them.

#include "logic/streett.hpp"

#include <algorithm>
#include <optional>

namespace trawl::logic {
namespace {

/// A formula or its negation. The formula is no negation itself.
class Literal {
 public:
  Literal(const Formula& formula, bool positive) : formula_(&formula), positive_(positive) {
    for (; formula_->op == Op::negation; formula_ = formula_->operands.data()) positive_ = !positive_;
  }

  [[nodiscard]] Literal negated() const { return {*formula_, !positive_}; }
  [[nodiscard]] Formula formula() const { return positive_ ? *formula_ : apply(Op::negation, *formula_); }

  /// The operand, if this amounts to `[] operand`.
  [[nodiscard]] std::optional<Literal> always() const {
    if (formula_->op != (positive_ ? Op::always : Op::eventually)) return std::nullopt;
    return Literal(formula_->operands[0], positive_);
  }
  /// The operand, if this amounts to `<> operand` and that speaks of one state.
  [[nodiscard]] std::optional<Formula> eventual_condition() const {
    const std::optional<Literal> denied = negated().always();
    if (!denied || !speaks_of_one_state(*denied->formula_)) return std::nullopt;
    return denied->negated().formula();
  }
  [[nodiscard]] std::optional<Formula> recurring_condition() const {
    const std::optional<Literal> inner = always();
    return inner ? inner->eventual_condition() : std::nullopt;
  }

  [[nodiscard]] std::vector<Literal> conjuncts() const {
    std::vector<Literal> found;
    for (std::vector<Literal> pending{*this}; !pending.empty();) {
      const Literal next = pending.back();
      pending.pop_back();
      const Op op = next.formula_->op;
      const std::vector<Formula>& operands = next.formula_->operands;
      if (op == (next.positive_ ? Op::conjunction : Op::disjunction) ||
          (op == Op::implication && !next.positive_)) {
        for (std::size_t i = operands.size(); i-- > 0;)
          pending.emplace_back(operands[i], next.positive_ || (op == Op::implication && i == 0));
      } else {
        found.push_back(next);
      }
    }
    return found;
  }

 private:
  const Formula* formula_;
  bool positive_;
};

void join(std::optional<Formula>& whole, Op op, Formula part) {
  whole = whole ? apply(op, std::move(*whole), std::move(part)) : std::move(part);
}

std::optional<StreettPair> as_pair(const Literal& conjunct) {
  // `[]` in front of a pair changes nothing, and under it `<> b` does as well as `[]<> b`.
  const std::optional<Literal> inner = conjunct.always();
  std::optional<Formula> request;
  std::optional<Formula> grant;
  for (const Literal& denied : inner.value_or(conjunct).negated().conjuncts()) {
    std::optional<Formula> granted = denied.negated().recurring_condition();
    if (!granted && inner) granted = denied.negated().eventual_condition();
    if (granted) {
      join(grant, Op::disjunction, std::move(*granted));
    } else if (request || !(request = denied.recurring_condition())) {
      return std::nullopt;
    }
  }
  if (!request || !grant) return std::nullopt;
  return StreettPair{std::move(*request), std::move(*grant)};
}

}  // namespace

StreettSplit split_off_pairs(const Formula& formula, std::size_t most) {
  StreettSplit split;
  std::optional<Formula> rest;
  for (const Literal& conjunct : Literal(formula, true).conjuncts()) {
    if (std::optional<StreettPair> pair = split.pairs.size() < most ? as_pair(conjunct) : std::nullopt) {
      split.pairs.push_back(std::move(*pair));
    } else {
      join(rest, Op::conjunction, conjunct.formula());
    }
  }
  split.rest = split.pairs.empty() ? formula : std::move(rest).value_or(Formula());
  return split;
}

}  // namespace trawl::logic
