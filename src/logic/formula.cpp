#include "logic/formula.hpp"

#include <algorithm>
#include <cctype>
#include <set>
#include <utility>

#include "logic/connectives.hpp"

namespace trawl::logic {
namespace {

/// In the order of writing, without recursion: the formula's depth may not have been checked yet.
std::vector<const Formula*> subformulas(const Formula& formula) {
  std::vector<const Formula*> all;
  for (std::vector<const Formula*> pending{&formula}; !pending.empty();) {
    const Formula* const next = pending.back();
    pending.pop_back();
    all.push_back(next);
    for (std::size_t i = next->operands.size(); i-- > 0;) pending.push_back(&next->operands[i]);
  }
  return all;
}

/// With the blanks that go around it.
std::string symbol(const Formula& formula) {
  if (formula.op == Op::truth) return "true";
  if (formula.op == Op::falsity) return "false";
  const std::string bare(symbol_of(formula.op));
  if (formula.op == Op::negation) return bare;
  return find_connective(bare)->is_prefix() ? bare + ' ' : ' ' + bare + ' ';
}

std::string as_operand(const Formula& formula, const std::vector<std::string>& names) {
  const std::string text = to_text(formula, names);
  const auto in_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  const bool bare = formula.op == Op::atom ? std::ranges::all_of(text, in_word) : formula.operands.size() < 2;
  return bare ? text : '(' + text + ')';
}

}  // namespace

Formula atom(std::uint32_t id) { return {.op = Op::atom, .atom = id}; }

Formula apply(Op op, Formula operand) {
  Formula formula{.op = op};
  formula.operands.push_back(std::move(operand));
  return formula;
}

Formula apply(Op op, Formula left, Formula right) {
  Formula formula = logic::apply(op, std::move(left));
  formula.operands.push_back(std::move(right));
  return formula;
}

std::vector<std::uint32_t> atoms_of(const Formula& formula) {
  std::vector<std::uint32_t> atoms;
  std::set<std::uint32_t> seen;
  for (const Formula* part : subformulas(formula)) {
    if (part->op == Op::atom && seen.insert(part->atom).second) atoms.push_back(part->atom);
  }
  return atoms;
}

bool speaks_of_one_state(const Formula& formula) {
  return std::ranges::all_of(subformulas(formula), [](const Formula* part) { return part->op < Op::next; });
}

bool uses_next(const Formula& formula) {
  return std::ranges::any_of(subformulas(formula), [](const Formula* part) { return part->op == Op::next; });
}

std::vector<Formula> premises_of(const Formula& formula) {
  std::vector<Formula> premises;
  for (const Formula* part : subformulas(formula)) {
    if (part->op != Op::implication) continue;
    const Formula& premise = part->operands.front();
    if (speaks_of_one_state(premise) && std::ranges::count(premises, premise) == 0) {
      premises.push_back(premise);
    }
  }
  return premises;
}

std::string to_text(const Formula& formula, const std::vector<std::string>& names) {
  if (formula.op == Op::atom) return names.at(formula.atom);
  std::string text = formula.operands.size() < 2 ? symbol(formula) : "";
  for (const Formula& operand : formula.operands) {
    if (&operand != formula.operands.data()) text += symbol(formula);
    text += as_operand(operand, names);
  }
  return text;
}

}  // namespace trawl::logic
