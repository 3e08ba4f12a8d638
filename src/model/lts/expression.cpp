#include "model/lts/expression.hpp"

#include <algorithm>

namespace trawl::iolts {

Rational Expression::value(std::uint32_t state, std::span<const Rational> basket) const {
  const auto operand = [&](std::size_t i) { return operands[i].value(state, basket); };
  const auto is_true = [&](std::size_t i) { return operands[i].holds(state, basket); };
  const auto truth = [](bool condition) { return Rational(condition ? 1 : 0); };
  switch (op) {
    case Op::number:
      return number;
    case Op::resource:
      return basket[index];
    case Op::in_state:
      return truth(state == index);
    case Op::state:
      return Rational(state);
    case Op::add:
      return operand(0) + operand(1);
    case Op::subtract:
      return operand(0) - operand(1);
    case Op::multiply:
      return operand(0) * operand(1);
    case Op::divide:
      return operand(0) / operand(1);
    case Op::power:
      return operand(0).power(static_cast<std::uint64_t>(number.numerator()));
    case Op::minimum:
    case Op::maximum: {
      Rational extreme = operand(0);
      for (std::size_t i = 1; i < operands.size(); ++i)
        extreme = op == Op::minimum ? std::min(extreme, operand(i)) : std::max(extreme, operand(i));
      return extreme;
    }
    case Op::less:
      return truth(operand(0) < operand(1));
    case Op::at_most:
      return truth(operand(0) <= operand(1));
    case Op::greater:
      return truth(operand(0) > operand(1));
    case Op::at_least:
      return truth(operand(0) >= operand(1));
    case Op::equal:
      return truth(operand(0) == operand(1));
    case Op::unequal:
      return truth(operand(0) != operand(1));
    case Op::both:
      return truth(is_true(0) && is_true(1));
    case Op::either:
      return truth(is_true(0) || is_true(1));
    case Op::negation:
      return truth(!is_true(0));
    case Op::choice:
      return operand(is_true(0) ? 1 : 2);
  }
  return {};
}

}  // namespace trawl::iolts
