#include "model/column_program.hpp"

#include <cassert>
#include <utility>

namespace trawl {

std::int32_t compute(ColumnOp op, std::int32_t a, std::int32_t b, std::int32_t c) noexcept {
  const auto x = static_cast<std::uint32_t>(a);
  const auto y = static_cast<std::uint32_t>(b);
  switch (op) {
    case ColumnOp::add:
      return static_cast<std::int32_t>(x + y);
    case ColumnOp::subtract:
      return static_cast<std::int32_t>(x - y);
    case ColumnOp::multiply:
      return static_cast<std::int32_t>(x * y);
    case ColumnOp::divide:
      return b == 0 ? 0 : static_cast<std::int32_t>(std::int64_t{a} / b);
    case ColumnOp::remainder:
      return b == 0 ? 0 : static_cast<std::int32_t>(std::int64_t{a} % b);
    case ColumnOp::shift_left:
      return static_cast<std::int32_t>(x << (y & 31));
    case ColumnOp::shift_right:
      return a >> (y & 31);
    case ColumnOp::bit_and:
      return a & b;
    case ColumnOp::bit_or:
      return a | b;
    case ColumnOp::bit_xor:
      return a ^ b;
    case ColumnOp::equal:
      return a == b ? 1 : 0;
    case ColumnOp::less:
      return a < b ? 1 : 0;
    default:
      assert(op == ColumnOp::select && "the other operations have no values as operands");
      return a != 0 ? b : c;
  }
}

ColumnCode::Value ColumnCode::number(const Instruction& instruction) {
  const auto [entry, added] = numbers_.try_emplace(instruction, instructions_.size());
  if (added) instructions_.push_back(instruction);
  return entry->second;
}

std::optional<std::int32_t> ColumnCode::constant_of(Value value) const {
  const Instruction& instruction = instructions_[value];
  if (instruction.op != ColumnOp::constant) return std::nullopt;
  return static_cast<std::int32_t>(instruction.a);
}

ColumnCode::Value ColumnCode::binary(ColumnOp op, Value a, Value b) {
  using enum ColumnOp;
  const bool commutes = op == add || op == multiply || (op >= bit_and && op <= equal);
  if (commutes && constant_of(a)) std::swap(a, b);
  const std::optional<std::int32_t> left = constant_of(a);
  const std::optional<std::int32_t> right = constant_of(b);
  if (left && right) return this->constant(compute(op, *left, *right, 0));
  if (right == 0 && (op == multiply || op == bit_and)) return b;
  if (right == 0 && (op == add || op == subtract || (op >= shift_left && op <= bit_xor))) return a;
  if (right == 1 && (op == multiply || op == divide)) return a;
  const ColumnOp source = instructions_[a].op;
  if (right == 1 && op == bit_and && (source == equal || source == less)) return a;
  if (a == b && (op == bit_and || op == bit_or)) return a;
  if (a == b && (op == bit_xor || op == equal)) return this->constant(op == equal ? 1 : 0);
  return number({op, a, b});
}

ColumnCode::Value ColumnCode::select(Value condition, Value if_true, Value if_false) {
  if (const std::optional<std::int32_t> known = constant_of(condition))
    return *known != 0 ? if_true : if_false;
  return if_true == if_false ? if_true : number({ColumnOp::select, condition, if_true, if_false});
}

}  // namespace trawl
