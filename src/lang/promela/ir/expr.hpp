#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

namespace trawl::promela {

/// An index into one of the Program's tables.
using Id = std::uint32_t;
inline constexpr Id none = std::numeric_limits<Id>::max();

/// How a value is stored and shown.
struct Scalar {
  enum class Meaning : std::uint8_t { number, mtype, channel };
  std::uint8_t bits = 32;
  bool is_signed = true;
  Meaning meaning = Meaning::number;
  std::uint8_t mtype_set = 0;

  [[nodiscard]] constexpr std::uint32_t bytes() const noexcept { return bits <= 8 ? 1 : bits <= 16 ? 2 : 4; }
  [[nodiscard]] constexpr std::int32_t truncate(std::int32_t value) const noexcept {
    if (is_signed) return bits == 16 ? static_cast<std::int16_t>(value) : value;
    return static_cast<std::int32_t>(static_cast<std::uint32_t>(value) & ((std::uint32_t{1} << bits) - 1));
  }
  friend bool operator==(const Scalar&, const Scalar&) = default;
};

inline constexpr Scalar byte_scalar{8, false};

enum class Op : std::uint8_t {
  constant,
  load,   ///< variable `ref` at byte `value`, plus operand 0 if there is one
  index,  ///< operand 0, checked to be below `value`; `ref` is the variable, for the message
  negate,
  logical_not,
  complement,
  add,
  subtract,
  multiply,
  divide,
  remainder,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  logical_and,
  logical_or,
  choose,
  pid,
  process_count,  ///< `ref` is 1 where the user wrote `_nr_pr`
  timeout,
  last,
  passed_accept,
  own_channel,  ///< the number of this process's channel `value`
  length,       ///< of the channel that is operand 0
  full,
  poll,  ///< operands: the channel, then what each field must equal, or `any`; `value` is 1 for ??
  any,
  enabled,
  pc_value,
  priority,
  first_process,  ///< the lowest pid that runs proctype `ref`, or -1
  at_label,       ///< the process that is operand 0 stands at Program::labels[ref]
  remote_load,    ///< as `load`, in the process that is operand 0, with the further offset as operand 1
  any_marked,     ///< some process stands at a location with the marks `value`
  all_may_stop,
  c_expr,  ///< Program::c_snippets[ref]
};

/// Values are 32 bits wide and signed. Evaluation changes nothing, but may end in a run-time error.
struct Expr {
  Op op = Op::constant;
  Scalar scalar;
  std::int32_t value = 0;
  Id ref = none;
  std::vector<Expr> operands;

  [[nodiscard]] bool is_constant() const noexcept { return op == Op::constant; }
  [[nodiscard]] bool is_true() const noexcept { return is_constant() && value != 0; }
  [[nodiscard]] bool reads_variable() const noexcept { return op == Op::load || op == Op::remote_load; }
  friend bool operator==(const Expr&, const Expr&) = default;
};

[[nodiscard]] inline Expr constant(std::int32_t value) { return {.value = value}; }
/// These fold what is constant.
[[nodiscard]] Expr operation(Op op, Expr operand);
[[nodiscard]] Expr operation(Op op, Expr left, Expr right);
/// Folds the top of `expr`, whose operands are folded already.
void fold(Expr& expr);

[[nodiscard]] constexpr bool is_strict_binary(Op op) noexcept {
  return op >= Op::add && op <= Op::greater_equal;
}

/// What C gives on common processors, with its undefined cases fixed: sums wrap, shift counts are taken
/// modulo 32, and INT_MIN / -1 wraps. A divisor is not zero.
[[nodiscard]] constexpr std::int32_t compute(Op op, std::int32_t a, std::int32_t b) noexcept {
  const auto x = static_cast<std::uint32_t>(a);
  const auto y = static_cast<std::uint32_t>(b);
  const auto wrapped = [](std::uint32_t bits) { return static_cast<std::int32_t>(bits); };
  switch (op) {
    case Op::negate:
      return wrapped(0 - x);
    case Op::logical_not:
      return a == 0;
    case Op::complement:
      return ~a;
    case Op::add:
      return wrapped(x + y);
    case Op::subtract:
      return wrapped(x - y);
    case Op::multiply:
      return wrapped(x * y);
    case Op::divide:
      return b == -1 ? wrapped(0 - x) : a / b;
    case Op::remainder:
      return b == -1 ? 0 : a % b;
    case Op::shift_left:
      return wrapped(x << (y & 31));
    case Op::shift_right:
      return a >> (y & 31);
    case Op::bit_and:
      return a & b;
    case Op::bit_or:
      return a | b;
    case Op::bit_xor:
      return a ^ b;
    case Op::equal:
      return a == b;
    case Op::not_equal:
      return a != b;
    case Op::less:
      return a < b;
    case Op::less_equal:
      return a <= b;
    case Op::greater:
      return a > b;
    case Op::greater_equal:
      return a >= b;
    case Op::logical_and:
      return a != 0 && b != 0;
    default:
      return a != 0 || b != 0;
  }
}

/// Calls `visit` on each node, the operands before their operator. `Tree` is Expr or const Expr.
template <class Tree, class Visit>
void for_each_node(Tree& expr, const Visit& visit) {
  for (Tree& operand : expr.operands) for_each_node(operand, visit);
  visit(expr);
}

template <class Test>
[[nodiscard]] bool any_node(const Expr& expr, const Test& test) {
  for (const Expr& operand : expr.operands)
    if (any_node(operand, test)) return true;
  return test(expr);
}

/// False only if evaluation never ends in a run-time error.
[[nodiscard]] bool can_fail(const Expr& expr);

}  // namespace trawl::promela
