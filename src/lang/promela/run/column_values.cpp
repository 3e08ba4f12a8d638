#include "lang/promela/run/column_values.hpp"

#include <algorithm>

namespace trawl::promela {
namespace {

using Value = ColumnCode::Value;

/// An index that depends on the state costs a comparison for each element.
constexpr std::size_t most_addresses = 64;
constexpr std::size_t most_instructions = 4000;

/// All values of a load's further offset, which is made of checked indices and constants.
std::vector<std::int32_t> possible_offsets(const Expr& expr) {
  std::vector<std::int32_t> values;
  if (expr.is_constant()) return {expr.value};
  if (expr.op == Op::index && static_cast<std::size_t>(expr.value) <= most_addresses) {
    for (std::int32_t index = 0; index < expr.value; ++index) values.push_back(index);
    return values;
  }
  if (expr.op != Op::add && expr.op != Op::multiply) throw NotForColumns{};
  const std::vector<std::int32_t> rights = possible_offsets(expr.operands[1]);
  for (const std::int32_t left : possible_offsets(expr.operands[0]))
    for (const std::int32_t right : rights) values.push_back(compute(expr.op, left, right));
  if (values.size() > most_addresses) throw NotForColumns{};
  return values;
}

Value truncated(ColumnCode& code, Value value, Scalar scalar) {
  if (!scalar.is_signed) return code.with_constant(ColumnOp::bit_and, value, scalar.truncate(-1));
  if (scalar.bits != 16) return value;
  return code.with_constant(ColumnOp::shift_right, code.with_constant(ColumnOp::shift_left, value, 16), 16);
}

}  // namespace

Value SymbolicState::byte_at(ColumnCode& code, std::uint32_t offset) const {
  const auto found = written_.find(offset);
  if (found == written_.end()) return code.input(offset);
  const auto [whole, index, size] = found->second;
  if (size == 1) return whole;
  const Value shifted =
      code.with_constant(ColumnOp::shift_right, whole, static_cast<std::int32_t>(8 * index));
  return code.with_constant(ColumnOp::bit_and, shifted, 255);
}

Value SymbolicState::read(ColumnCode& code, std::uint32_t offset, Scalar scalar) const {
  // Variables do not overlap, and each is written whole or cleared byte by byte.
  if (const auto first = written_.find(offset);
      first != written_.end() && first->second.size == scalar.bytes())
    return first->second.whole;
  Value value = code.constant(0);
  for (std::uint32_t byte = 0; byte < scalar.bytes(); ++byte) {
    value = code.binary(ColumnOp::bit_or, value,
                        code.with_constant(ColumnOp::shift_left, byte_at(code, offset + byte),
                                           static_cast<std::int32_t>(8 * byte)));
  }
  return scalar.is_signed ? truncated(code, value, scalar) : value;
}

void SymbolicState::write(ColumnCode& code, std::uint32_t offset, Scalar scalar, Value value) {
  value = truncated(code, value, scalar);
  for (std::uint32_t byte = 0; byte < scalar.bytes(); ++byte)
    written_[offset + byte] = {value, byte, scalar.bytes()};
}

std::vector<ColumnProgram::Write> SymbolicState::writes(ColumnCode& code) const {
  std::vector<ColumnProgram::Write> writes;
  for (const auto& [offset, byte] : written_) writes.push_back({offset, byte_at(code, offset)});
  return writes;
}

Value ColumnValues::both(Value a, Value b) {
  if (code_.constant_of(a) == 1) return b;
  return code_.constant_of(b) == 1 ? a : code_.binary(ColumnOp::bit_and, a, b);
}

Value ColumnValues::either(Value a, Value b) {
  const bool is_certain = code_.constant_of(a) == 1 || code_.constant_of(b) == 1;
  return is_certain ? code_.constant(1) : code_.binary(ColumnOp::bit_or, a, b);
}

Value ColumnValues::is_true(const Expr& expr, const SymbolicState& state, Value reached) {
  const Value value = evaluate(expr, state, reached);
  const bool is_truth_value =
      expr.op == Op::logical_not || (expr.op >= Op::equal && expr.op <= Op::logical_or);
  return is_truth_value ? value : negation(code_.with_constant(ColumnOp::equal, value, 0));
}

std::vector<ColumnValues::Address> ColumnValues::addresses(const Expr& load, const SymbolicState& state,
                                                           Value reached) {
  const Var& var = system_.program.variables[load.ref];
  const Value further =
      load.operands.empty() ? code_.constant(0) : evaluate(load.operands[0], state, reached);
  std::vector<Address> found;
  if (var.elided) return found;
  const std::uint32_t start = (var.owner == none ? 0 : machine_.frame(pid_)) + var.offset;
  const std::optional<std::int32_t> known = code_.constant_of(further);
  for (const std::int32_t offset : known ? std::vector{*known} : possible_offsets(load.operands[0])) {
    // One that lies outside comes from an index that has failed its check.
    if (const auto inside = static_cast<std::uint32_t>(compute(Op::add, load.value, offset));
        inside < system_.program.size_of(var.type)) {
      found.push_back({start + inside, code_.with_constant(ColumnOp::equal, further, offset)});
    }
  }
  return found;
}

void ColumnValues::store(const Store& what, SymbolicState& state, Value reached) {
  const Value value = evaluate(what.value, state, reached);
  const Scalar scalar = what.target.scalar;
  if (what.count > most_addresses) throw NotForColumns{};
  for (const auto [first, condition] : addresses(what.target, state, reached)) {
    for (std::uint32_t offset = first; offset < first + what.count * scalar.bytes(); offset += scalar.bytes())
      state.write(code_, offset, scalar, code_.select(condition, value, state.read(code_, offset, scalar)));
  }
}

Value ColumnValues::evaluate(const Expr& expr, const SymbolicState& state, Value reached) {
  if (code_.instructions().size() > most_instructions) throw NotForColumns{};
  const auto operand = [&](std::size_t index) { return evaluate(expr.operands[index], state, reached); };
  if (is_strict_binary(expr.op)) {
    const Value left = operand(0);
    return binary(expr.op, left, operand(1), reached);
  }
  switch (expr.op) {
    case Op::constant:
      return code_.constant(expr.value);
    case Op::load: {
      std::optional<Value> value;
      for (const auto [offset, condition] : addresses(expr, state, reached)) {
        const Value element = state.read(code_, offset, expr.scalar);
        value = value ? code_.select(condition, element, *value) : element;
      }
      return value.value_or(code_.constant(0));
    }
    case Op::index: {
      const Value index = operand(0);
      const Value negative = code_.with_constant(ColumnOp::less, index, 0);
      fail_if(both(reached,
                   either(negative, code_.binary(ColumnOp::less, code_.constant(expr.value - 1), index))));
      return index;
    }
    case Op::negate:
      return code_.binary(ColumnOp::subtract, code_.constant(0), operand(0));
    case Op::logical_not:
      return negation(is_true(expr.operands[0], state, reached));
    case Op::complement:
      return code_.with_constant(ColumnOp::bit_xor, operand(0), -1);
    case Op::logical_and:
    case Op::logical_or: {
      const Value left = is_true(expr.operands[0], state, reached);
      const bool is_and = expr.op == Op::logical_and;
      const Value right = is_true(expr.operands[1], state, both(reached, is_and ? left : negation(left)));
      return is_and ? both(left, right) : either(left, right);
    }
    case Op::choose: {
      const Value condition = is_true(expr.operands[0], state, reached);
      const Value if_true = evaluate(expr.operands[1], state, both(reached, condition));
      return code_.select(condition, if_true,
                          evaluate(expr.operands[2], state, both(reached, negation(condition))));
    }
    case Op::pid:
      return code_.constant(static_cast<std::int32_t>(pid_));
    case Op::process_count:
      return code_.constant(static_cast<std::int32_t>(machine_.processes()));
    case Op::timeout:
      // Steps that need it belong to a state's ending.
      return code_.constant(0);
    case Op::length:
    case Op::full:
      return buffered_messages(expr, state, reached);
    default:
      throw NotForColumns{};
  }
}

Value ColumnValues::buffered_messages(const Expr& expr, const SymbolicState& state, Value reached) {
  const std::optional<std::int32_t> number = code_.constant_of(evaluate(expr.operands[0], state, reached));
  if (!number || *number < 1 || static_cast<std::size_t>(*number) > system_.program.channels.size())
    throw NotForColumns{};
  const Queue queue = machine_.queue(*number);
  if (queue.type->capacity == 0) return code_.constant(0);
  const Value length = state.read(code_, queue.offset, queue.type->length_scalar());
  if (expr.op == Op::length) return length;
  return code_.with_constant(ColumnOp::equal, length, static_cast<std::int32_t>(queue.type->capacity));
}

Value ColumnValues::binary(Op op, Value a, Value b, Value reached) {
  switch (op) {
    case Op::add:
      return code_.binary(ColumnOp::add, a, b);
    case Op::subtract:
      return code_.binary(ColumnOp::subtract, a, b);
    case Op::multiply:
      return code_.binary(ColumnOp::multiply, a, b);
    case Op::divide:
    case Op::remainder:
      fail_if(both(reached, code_.with_constant(ColumnOp::equal, b, 0)));
      return code_.binary(op == Op::divide ? ColumnOp::divide : ColumnOp::remainder, a, b);
    case Op::shift_left:
      return code_.binary(ColumnOp::shift_left, a, b);
    case Op::shift_right:
      return code_.binary(ColumnOp::shift_right, a, b);
    case Op::bit_and:
      return code_.binary(ColumnOp::bit_and, a, b);
    case Op::bit_or:
      return code_.binary(ColumnOp::bit_or, a, b);
    case Op::bit_xor:
      return code_.binary(ColumnOp::bit_xor, a, b);
    case Op::equal:
      return code_.binary(ColumnOp::equal, a, b);
    case Op::not_equal:
      return negation(code_.binary(ColumnOp::equal, a, b));
    case Op::less:
      return code_.binary(ColumnOp::less, a, b);
    case Op::less_equal:
      return negation(code_.binary(ColumnOp::less, b, a));
    case Op::greater:
      return code_.binary(ColumnOp::less, b, a);
    default:
      return negation(code_.binary(ColumnOp::less, a, b));
  }
}

}  // namespace trawl::promela
