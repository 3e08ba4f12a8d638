// The part of ExpressionLowerer that looks for every unknown name, where lowering stops at the first.
#include <fmt/core.h>

#include "lang/promela/lower/expressions.hpp"

namespace trawl::promela {

Id ExpressionLowerer::proctype_named(const syntax::Expr& expr) {
  const auto proctype = context_.proctype_ids.find(expr.text);
  if (proctype != context_.proctype_ids.end()) return proctype->second;
  context_.fail_on_unknown({expr.text, expr.where}, fmt::format("there is no proctype '{}'", expr.text), [&] {
    std::vector<std::string_view> known;
    for (const Proctype& candidate : context_.program.proctypes) known.push_back(candidate.name);
    return known;
  });
}

void ExpressionLowerer::check_names(const syntax::Expr& expr) {
  using Kind = syntax::Expr::Kind;
  std::span<const syntax::Expr> parts = expr.operands;
  switch (expr.kind) {
    case Kind::name:
      if (expr.text != "_" && context_.names.find(expr.text) == nullptr)
        context_.attempt([&] { name(expr); });
      return;
    case Kind::index:
    case Kind::field:
      if (!context_.attempt([&] { reference(expr); })) check_subscripts(expr);
      return;
    case Kind::remote_label:
    case Kind::remote_variable:
      parts = parts.subspan(1);
      [[fallthrough]];
    case Kind::run:
      context_.attempt([&] { proctype_named(expr); });
      break;
    default:
      break;
  }
  for (const syntax::Expr& part : parts) check_names(part);
}

void ExpressionLowerer::check_subscripts(const syntax::Expr& expr) {
  if (expr.kind == syntax::Expr::Kind::name) return;
  check_subscripts(expr.operands[0]);
  if (expr.kind == syntax::Expr::Kind::index) check_names(expr.operands[1]);
}

}  // namespace trawl::promela
