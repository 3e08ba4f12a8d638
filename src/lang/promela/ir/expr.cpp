#include "lang/promela/ir/expr.hpp"

#include <algorithm>
#include <utility>

namespace trawl::promela {
namespace {

bool divides_unsafely(const Expr& expr) {
  return (expr.op == Op::divide || expr.op == Op::remainder) && !expr.operands[1].is_true();
}

/// Whether the type of `index` alone keeps it below `length`.
bool always_below(const Expr& index, std::int32_t length) {
  if (index.is_constant()) return index.value >= 0 && index.value < length;
  return index.op == Op::load && !index.scalar.is_signed && (std::int64_t{1} << index.scalar.bits) <= length;
}

void replace_by_operand(Expr& expr, std::size_t operand) {
  Expr kept = std::move(expr.operands[operand]);
  expr = std::move(kept);
}

}  // namespace

void fold(Expr& expr) {
  std::vector<Expr>& operands = expr.operands;
  if (operands.empty()) return;
  if (expr.op == Op::index) {
    if (always_below(operands[0], expr.value)) replace_by_operand(expr, 0);
  } else if (expr.reads_variable()) {
    if (operands.size() == (expr.op == Op::load ? 1U : 2U) && operands.back().is_constant()) {
      expr.value += operands.back().value;
      operands.pop_back();
    }
  } else if (!operands[0].is_constant()) {
    const bool neutral = (expr.op == Op::multiply && operands[1] == constant(1)) ||
                         (expr.op == Op::add && operands[1] == constant(0));
    if (neutral) replace_by_operand(expr, 0);
  } else if (expr.op == Op::choose) {
    replace_by_operand(expr, operands[0].is_true() ? 1 : 2);
  } else if (expr.op == (operands[0].is_true() ? Op::logical_or : Op::logical_and)) {
    expr = constant(operands[0].is_true() ? 1 : 0);
  } else if (expr.op >= Op::negate && expr.op <= Op::logical_or && operands.back().is_constant() &&
             !divides_unsafely(expr)) {
    expr = constant(compute(expr.op, operands.front().value, operands.back().value));
  }
}

Expr operation(Op op, Expr operand) {
  Expr made{.op = op};
  made.operands.push_back(std::move(operand));
  fold(made);
  return made;
}

Expr operation(Op op, Expr left, Expr right) {
  Expr made{.op = op};
  made.operands.push_back(std::move(left));
  made.operands.push_back(std::move(right));
  fold(made);
  return made;
}

bool can_fail(const Expr& expr) {
  return any_node(expr, [](const Expr& node) {
    switch (node.op) {
      case Op::index:
      case Op::length:
      case Op::full:
      case Op::poll:
      case Op::enabled:
      case Op::c_expr:
        return true;
      default:
        return divides_unsafely(node);
    }
  });
}

}  // namespace trawl::promela
