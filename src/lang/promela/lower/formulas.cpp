#include "lang/promela/lower/formulas.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lang/promela/lower/expressions.hpp"
#include "logic/connectives.hpp"

namespace trawl::promela {
namespace {

bool is_connective(const syntax::Expr& expr) {
  return expr.kind == syntax::Expr::Kind::temporal ||
         (expr.kind == syntax::Expr::Kind::unary && expr.text == "!") ||
         (expr.kind == syntax::Expr::Kind::binary && (expr.text == "&&" || expr.text == "||"));
}

bool speaks_of_time(const syntax::Expr& expr) {
  if (expr.kind == syntax::Expr::Kind::temporal && !expr.text.ends_with("->")) return true;
  return is_connective(expr) && std::ranges::any_of(expr.operands, speaks_of_time);
}

/// Cuts a formula into the largest parts that speak of one state, which keeps `&&` and `||` lazy within them.
/// Implications are kept, so that a premise that never holds can be noticed.
class FormulaLowerer {
 public:
  explicit FormulaLowerer(LowerContext& context) : context_(context) {}

  logic::Formula formula(const syntax::Expr& expr) {
    if (speaks_of_time(expr)) {
      logic::Formula made{logic::find_connective(expr.text)->op};
      for (const syntax::Expr& operand : expr.operands) made.operands.push_back(formula(operand));
      return made;
    }
    if (expr.kind == syntax::Expr::Kind::unary && expr.text == "!")
      return {logic::Op::negation, 0, {formula(expr.operands[0])}};
    if (expr.kind != syntax::Expr::Kind::temporal || expr.text != "->")
      return atom(text_of(expr), value(expr));

    Expr premise = value(expr.operands[0]);
    Expr conclusion = value(expr.operands[1]);
    std::string text = text_of(expr.operands[1]);
    if (can_fail(conclusion)) {
      conclusion = operation(Op::logical_and, premise, std::move(conclusion));
      text = fmt::format("({}) && ({})", text_of(expr.operands[0]), text);
    }
    return {
        logic::Op::implication,
        0,
        {atom(text_of(expr.operands[0]), std::move(premise)), atom(std::move(text), std::move(conclusion))}};
  }

  Expr value(const syntax::Expr& expr) {
    return ExpressionLowerer(context_, ExpressionLowerer::Setting::formula).value(expr);
  }

  AtomId atom_id(std::string text, Expr expr) {
    const auto [entry, is_new] = ids_.emplace(text, static_cast<AtomId>(context_.program.atoms.size()));
    if (is_new) {
      context_.program.atoms.push_back(std::move(expr));
      context_.result.atom_texts.push_back(std::move(text));
    }
    return entry->second;
  }

 private:
  static std::string text_of(const syntax::Expr& expr) {
    const std::string text = syntax::to_text(expr);
    return expr.parenthesised && expr.kind != syntax::Expr::Kind::conditional
               ? text.substr(1, text.size() - 2)
               : text;
  }

  logic::Formula atom(std::string text, Expr expr) {
    if (expr.is_constant()) return {expr.is_true() ? logic::Op::truth : logic::Op::falsity};
    return {logic::Op::atom, atom_id(std::move(text), std::move(expr))};
  }

  LowerContext& context_;
  std::map<std::string, AtomId> ids_;
};

}  // namespace

void add_property(LowerContext& context, Property property, Location where) {
  std::vector<Property>& properties = context.result.properties;
  if (!context.result.property_indices.emplace(property.name, properties.size()).second)
    context.fail(where, fmt::format("there is already a property '{}'", property.name));
  for (const char* const taken : {"safety", "assertions", "deadlock", "errors", "acceptance"})
    if (property.name == taken)
      context.fail(where, fmt::format("'{}' is the name of a built-in check", taken), "rename the property");
  property.place = context.sources.place(where);
  properties.push_back(std::move(property));
}

void add_named_atom(LowerContext& context, const std::string& name, std::string text, Expr expr) {
  context.result.named_atoms[name] = static_cast<AtomId>(context.program.atoms.size());
  context.program.atoms.push_back(std::move(expr));
  context.result.atom_texts.push_back(std::move(text));
}

void lower_formulas(LowerContext& context, const std::vector<syntax::Formula>& formulas) {
  FormulaLowerer lowerer(context);
  std::size_t unnamed = 0;
  const auto lower_one = [&](const syntax::Formula& written) {
    Property property{
        .name = written.name.text.empty() ? fmt::format("ltl_{}", unnamed++) : std::string(written.name.text),
        .text = written.text,
        .from_outside = written.from_outside};
    if (written.kind == OutsideText::Kind::condition) {
      add_named_atom(context, property.name, written.text, lowerer.value(written.body));
      return;
    }
    if (written.kind == OutsideText::Kind::invariant) {
      const AtomId atom = lowerer.atom_id(syntax::to_text(written.body), lowerer.value(written.body));
      property.kind = Property::Kind::invariant;
      property.formula = {logic::Op::always, 0, {{logic::Op::atom, atom}}};
    } else {
      property.formula = lowerer.formula(written.body);
    }
    add_property(context, std::move(property), written.name.where);
  };
  for (const syntax::Formula& written : formulas)
    if (!context.attempt([&] { lower_one(written); }))
      ExpressionLowerer(context, ExpressionLowerer::Setting::formula).check_names(written.body);
}

}  // namespace trawl::promela
