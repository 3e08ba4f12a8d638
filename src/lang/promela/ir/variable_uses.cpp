// Call `x + a - b` a shift of x, if a and b do not depend on x except through remainders and comparisons. A
// shift may be compared, divided by a constant for its remainder, or stored in x. Any other use ends the
// analysis.

#include "lang/promela/ir/variable_uses.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace trawl::promela {
namespace {

using abstraction::ValueRange;

constexpr ValueRange any_int{INT32_MIN, INT32_MAX};

/// Holds every value that the expression can have.
ValueRange possible_values(const Expr& expr) {
  if (expr.is_constant()) return {expr.value, expr.value};
  if (expr.op == Op::load) {
    const std::int64_t count = std::int64_t{1} << expr.scalar.bits;
    if (expr.scalar.bits == 32) return any_int;
    return expr.scalar.is_signed ? ValueRange{-count / 2, count / 2 - 1} : ValueRange{0, count - 1};
  }
  if (expr.op == Op::logical_not || (expr.op >= Op::equal && expr.op <= Op::logical_or)) return {0, 1};
  if (expr.op == Op::pid || expr.op == Op::process_count) return {0, most_processes + 1};
  if (expr.op == Op::remainder && expr.operands[1].is_constant()) {
    const std::int64_t size = std::abs(std::int64_t{expr.operands[1].value});
    return {-size, size};
  }
  if (expr.op != Op::add && expr.op != Op::subtract && expr.op != Op::multiply && expr.op != Op::choose)
    return any_int;
  const ValueRange a = possible_values(expr.operands.end()[-2]), b = possible_values(expr.operands.back());
  const auto [low, high] =
      expr.op == Op::add        ? std::minmax({a.low + b.low, a.high + b.high})
      : expr.op == Op::subtract ? std::minmax({a.low - b.high, a.high - b.low})
      : expr.op == Op::choose   ? std::minmax({a.low, a.high, b.low, b.high})
                              : std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return any_int.has(low) && any_int.has(high) ? ValueRange{low, high} : any_int;
}

class UseFinder {
 public:
  UseFinder(const Program& program, const Expr& load) : program_(program), load_(load) {}

  std::optional<abstraction::Sensitivity> find(bool is_printing_seen) {
    std::set<const Expr*> conditions, updates;
    for (const Step& step : program_.steps) {
      conditions.insert(&step.guard);
      if (step.kind == Step::Kind::assertion) conditions.insert(step.values.data());
      for (const Store& store : step.stores) {
        if (!is_variable(store.target) || store.count != 1) continue;
        const std::optional<std::int64_t> amount = shift(store.value);
        if (!amount) continue;
        if (*amount != 0 && may_repeat_in_a_transition(step)) return {};
        found_.drift += *amount;
        updates.insert(&store.value);
      }
    }
    for (const Expr& atom : program_.atoms) conditions.insert(&atom);
    for_each_expr(program_, [&](const Expr& whole, Use use) {
      if (updates.contains(&whole) || (use == Use::printed && !is_printing_seen && !can_fail(whole))) return;
      if (use == Use::written)
        for (const Expr& offset : whole.operands) visit(offset);
      else if (conditions.contains(&whole))
        visit_compared(whole, {0, 0});
      else
        visit(whole);
    });
    found_.drift += largest_shift_;
    found_.thresholds.insert(found_.thresholds.end(), {{INT32_MIN, INT32_MIN}, {INT32_MAX, INT32_MAX}});
    return has_other_use_ ? std::nullopt : std::optional(found_);
  }

 private:
  bool is_variable(const Expr& expr) const {
    return expr.op == Op::load && expr.ref == load_.ref && expr.value == load_.value && expr.operands.empty();
  }

  bool is_shift(const Expr& expr) const {
    return is_variable(expr) ||
           ((expr.op == Op::add || expr.op == Op::subtract) && is_shift(expr.operands[0])) ||
           (expr.op == Op::add && is_shift(expr.operands[1]));
  }

  /// How far the expression may lie from the variable; nothing if it is no shift. Visits what is added.
  std::optional<std::int64_t> shift(const Expr& whole) {
    if (!is_shift(whole)) return {};
    std::int64_t amount = 0;
    for (const Expr* expr = &whole; !is_variable(*expr);) {
      const std::size_t inner = is_shift(expr->operands[0]) ? 0 : 1;
      const Expr& added = expr->operands[1 - inner];
      const ValueRange values = possible_values(added);
      amount += std::max(-values.low, values.high);
      visit(added);
      expr = &expr->operands[inner];
    }
    return amount;
  }

  /// Returns whether it is a shift.
  bool visit_compared(const Expr& expr, ValueRange with) {
    const std::optional<std::int64_t> amount = shift(expr);
    if (!amount) return visit(expr), false;
    largest_shift_ = std::max(largest_shift_, *amount);
    found_.thresholds.push_back(with);
    return true;
  }

  void visit(const Expr& expr) {
    const std::vector<Expr>& operands = expr.operands;
    if (expr.op >= Op::equal && expr.op <= Op::greater_equal) {
      // Two shifts get every int as a threshold, so all values are tried.
      visit_compared(operands[0], possible_values(operands[1]));
      visit_compared(operands[1], possible_values(operands[0]));
    } else if (expr.op == Op::logical_not || expr.op == Op::logical_and || expr.op == Op::logical_or) {
      for (const Expr& operand : operands) visit_compared(operand, {0, 0});
    } else if (expr.op == Op::remainder && operands[1].is_true()) {
      // A remainder has the sign of its dividend.
      if (visit_compared(operands[0], {0, 0}))
        found_.period = std::lcm(found_.period, std::int64_t{operands[1].value});
      if (found_.period > INT32_MAX) std::tie(found_.period, has_other_use_) = std::pair(1, true);
    } else {
      // A computed index may lead to the variable.
      has_other_use_ |=
          expr.reads_variable() && expr.ref == load_.ref && (!operands.empty() || expr.value == load_.value);
      for (const Expr& operand : operands) visit(operand);
    }
  }

  /// By a loop in an atomic, or in several processes that hand a transition on by rendezvous.
  bool may_repeat_in_a_transition(const Step& update) const {
    std::set<Id> seen;
    for (std::vector<const Step*> open{&update}; !open.empty();) {
      const Step& step = *open.back();
      open.pop_back();
      if (step.kind == Step::Kind::send && program_.may_shake_hands(step) && has_atomic_receive())
        return true;
      if (step.then == Step::Then::anyone || step.target == none || !seen.insert(step.target).second)
        continue;
      for (const Option& option : program_.points[step.target].options) {
        if (&program_.steps[option.step] == &update) return true;
        open.push_back(&program_.steps[option.step]);
      }
    }
    return false;
  }

  bool has_atomic_receive() const {
    return std::ranges::any_of(program_.steps, [this](const Step& step) {
      return step.kind == Step::Kind::receive && step.then != Step::Then::anyone &&
             program_.may_shake_hands(step);
    });
  }

  const Program& program_;
  const Expr& load_;
  abstraction::Sensitivity found_;
  std::int64_t largest_shift_ = 0;
  bool has_other_use_ = false;
};

}  // namespace

std::optional<abstraction::Sensitivity> sensitivity_to(const Program& program, const Expr& load,
                                                       bool is_printing_seen) {
  // A narrower type wraps at other points, and has few enough values to try them all.
  if (program.has_c() || load.scalar != Scalar()) return {};
  return UseFinder(program, load).find(is_printing_seen);
}

}  // namespace trawl::promela
