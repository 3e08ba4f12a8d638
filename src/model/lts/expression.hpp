#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/lts/rational.hpp"

namespace trawl::iolts {

/// A guard, a utility or a condition. Truth is 1 and falsity 0.
struct Expression {
  enum class Op : std::uint8_t {
    number,
    resource,  ///< the amount of resource `index`
    in_state,  ///< the configuration is in state `index`
    state,     ///< the number of the configuration's state
    add,
    subtract,
    multiply,
    divide,
    power,  ///< to the exponent `number`
    minimum,
    maximum,
    less,
    at_most,
    greater,
    at_least,
    equal,
    unequal,
    both,
    either,
    negation,
    choice,
  };

  Op op = Op::number;
  Rational number;
  std::uint32_t index = 0;
  std::vector<Expression> operands;

  /// Throws ArithmeticError.
  [[nodiscard]] Rational value(std::uint32_t state, std::span<const Rational> basket) const;
  [[nodiscard]] bool holds(std::uint32_t state, std::span<const Rational> basket) const {
    return value(state, basket) != Rational();
  }
};

}  // namespace trawl::iolts
