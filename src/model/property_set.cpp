#include "model/property_set.hpp"

#include <fmt/core.h>

#include "logic/connectives.hpp"
#include "logic/limits.hpp"

namespace trawl {
namespace {

using logic::Connective;

class FormulaGrammar {
 public:
  struct Node {
    logic::Formula formula;
    std::size_t depth = 0;
  };

  FormulaGrammar(TokenCursor& cursor, PropertySet::LeafReader read_leaf, bool temporal)
      : cursor_(cursor), read_leaf_(std::move(read_leaf)), temporal_(temporal) {}

  logic::Formula parse() { return parse_infix(cursor_, *this).formula; }

  Node operand() {
    const TokenCursor::Nested nested(cursor_);
    if (cursor_.accept("(")) {
      Node inner = parse_infix(cursor_, *this);
      cursor_.expect(")");
      return inner;
    }
    if (cursor_.accept("true")) return {{.op = logic::Op::truth}};
    if (cursor_.accept("false")) return {{.op = logic::Op::falsity}};
    const Connective* const prefix = find(cursor_.peek());
    if (prefix == nullptr || !prefix->is_prefix()) return {logic::atom(read_leaf_(cursor_))};
    const logic::Op op = allowed(cursor_.take());
    Node inner = operand();
    return {logic::apply(op, std::move(inner.formula)), inner.depth + 1};
  }

  static Binding binding(const Token& token) {
    const Connective* const infix = find(token);
    return {infix == nullptr ? 0 : infix->level};
  }

  Node combine(const Token& token, Node left, Node right) const {
    const std::size_t depth = std::max(left.depth, right.depth) + 1;
    if (depth > logic::limit::nesting)
      cursor_.fail(token, fmt::format("the formula is more than {} operators deep", logic::limit::nesting));
    return {logic::apply(allowed(token), std::move(left.formula), std::move(right.formula)), depth};
  }

 private:
  static const Connective* find(const Token& token) { return logic::find_connective(token.text); }

  logic::Op allowed(const Token& token) const {
    const logic::Op op = find(token)->op;
    if (!temporal_ && op >= logic::Op::next)
      cursor_.fail(token, "expected a condition on one state", "a formula goes with --ltl");
    return op;
  }

  TokenCursor& cursor_;
  PropertySet::LeafReader read_leaf_;
  bool temporal_;
};

bool condition_holds(const logic::Formula& condition, const std::function<bool(std::uint32_t)>& leaf_holds) {
  const auto operand = [&](std::size_t i) { return condition_holds(condition.operands[i], leaf_holds); };
  switch (condition.op) {
    case logic::Op::atom:
      return leaf_holds(condition.atom);
    case logic::Op::negation:
      return !operand(0);
    case logic::Op::conjunction:
      return operand(0) && operand(1);
    case logic::Op::disjunction:
      return operand(0) || operand(1);
    case logic::Op::implication:
      return !operand(0) || operand(1);
    case logic::Op::equivalence:
      return operand(0) == operand(1);
    default:
      return condition.op == logic::Op::truth;
  }
}

}  // namespace

logic::Formula PropertySet::read_formula(TokenCursor& cursor, const LeafReader& read_leaf) {
  const auto read_atom = [&](TokenCursor& at) {
    const std::size_t start = at.position();
    const std::uint32_t leaf = read_leaf(at);
    return atom_for(spell(at.since(start)), logic::atom(leaf));
  };
  return FormulaGrammar(cursor, read_atom, true).parse();
}

AtomId PropertySet::read_condition(TokenCursor& cursor, const LeafReader& read_leaf) {
  const std::size_t start = cursor.position();
  logic::Formula condition = FormulaGrammar(cursor, read_leaf, false).parse();
  return atom_for(spell(cursor.since(start)), std::move(condition));
}

Property read_outside(const OutsideText& outside, const LexerRules& rules,
                      const std::function<logic::Formula(TokenCursor&)>& read_formula,
                      const std::function<AtomId(TokenCursor&)>& read_atom) {
  if (outside.kind == OutsideText::Kind::claim)
    throw InputError("a never claim can only watch a Promela model",
                     "write an LTL formula or a HOA automaton");
  SourceMap sources;
  const std::uint32_t file = sources.add(outside.origin, outside.text);
  const std::vector<Token> tokens = Lexer(sources.text(file), file, rules).all();
  TokenCursor cursor(tokens, sources);
  Property property{.name = outside.name,
                    .text = outside.text,
                    .place = {outside.origin, outside.line},
                    .from_outside = true};
  if (outside.kind == OutsideText::Kind::formula) {
    property.formula = read_formula(cursor);
  } else {
    property.kind = Property::Kind::invariant;
    property.formula = logic::apply(logic::Op::always, logic::atom(read_atom(cursor)));
  }
  if (!cursor.at_end()) cursor.expected("an operator");
  return property;
}

void PropertySet::add(const OutsideText& outside, const LexerRules& rules, const LeafReader& read_leaf) {
  if (outside.is_passed_over() || outside.kind == OutsideText::Kind::setting) return;
  Property property = read_outside(
      outside, rules, [&](TokenCursor& cursor) { return read_formula(cursor, read_leaf); },
      [&](TokenCursor& cursor) { return by_name_[outside.name] = read_condition(cursor, read_leaf); });
  if (outside.kind != OutsideText::Kind::condition) add(std::move(property));
}

std::optional<AtomId> PropertySet::named_atom(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

bool PropertySet::holds(AtomId atom, const std::function<bool(std::uint32_t)>& leaf_holds) const {
  return condition_holds(conditions_.at(atom), leaf_holds);
}

AtomId PropertySet::atom_for(std::string text, logic::Formula over_leaves) {
  const auto [found, is_new] = by_text_.try_emplace(text, static_cast<AtomId>(texts_.size()));
  if (is_new) {
    texts_.push_back(std::move(text));
    conditions_.push_back(std::move(over_leaves));
  }
  return found->second;
}

}  // namespace trawl
