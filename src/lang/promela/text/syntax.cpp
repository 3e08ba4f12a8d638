#include "lang/promela/text/syntax.hpp"

#include <fmt/core.h>

#include <span>

namespace trawl::promela::syntax {
namespace {

std::string list_text(std::span<const Expr> items) {
  std::string text;
  for (const Expr& item : items) text += (text.empty() ? "" : ", ") + to_text(item);
  return text;
}

std::string bare_text(const Expr& expr) {
  const std::span<const Expr> operands = expr.operands;
  const auto operand = [&](std::size_t index) { return to_text(operands[index]); };
  switch (expr.kind) {
    case Expr::Kind::number:
      return expr.text.empty() ? std::to_string(expr.value) : std::string(expr.text);
    case Expr::Kind::name:
      return std::string(expr.text);
    case Expr::Kind::index:
      return fmt::format("{}[{}]", operand(0), operand(1));
    case Expr::Kind::field:
      return fmt::format("{}.{}", operand(0), expr.text);
    case Expr::Kind::unary:
      return fmt::format("{}{}", expr.text, operand(0));
    case Expr::Kind::binary:
    case Expr::Kind::temporal:
      if (operands.size() == 1) return fmt::format("{} {}", expr.text, operand(0));
      return fmt::format("{} {} {}", operand(0), expr.text, operand(1));
    case Expr::Kind::conditional:
      return fmt::format("{} -> {} : {}", operand(0), operand(1), operand(2));
    case Expr::Kind::call:
      return fmt::format("{}({})", expr.text, list_text(operands));
    case Expr::Kind::poll:
      return fmt::format("{}{}[{}]", operand(0), expr.text, list_text(operands.subspan(1)));
    case Expr::Kind::run:
      return fmt::format("run {}({})", expr.text, list_text(operands));
    case Expr::Kind::remote_label:
    case Expr::Kind::remote_variable:
      return fmt::format("{}{}{}{}", expr.text, operands.size() > 1 ? '[' + operand(1) + ']' : "",
                         expr.kind == Expr::Kind::remote_label ? '@' : ':', operand(0));
    case Expr::Kind::c_expr:
      return expr.c->precondition.empty()
                 ? fmt::format("c_expr {{{}}}", expr.c->code)
                 : fmt::format("c_expr [{}] {{{}}}", expr.c->precondition, expr.c->code);
  }
  return {};
}

}  // namespace

std::string to_text(const Expr& expr) {
  return expr.parenthesised ? '(' + bare_text(expr) + ')' : bare_text(expr);
}

}  // namespace trawl::promela::syntax
