#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

namespace trawl {

/// Operations on signed 32-bit values. None can fail, so all of them may run on states that do not need them.
enum class ColumnOp : std::uint8_t {
  constant,  ///< the first operand is the value itself
  input,     ///< the first operand is the number of an input
  lookup,    ///< the entry for the first operand, in the table whose number is the second
  add,
  subtract,
  multiply,
  divide,       ///< by zero it gives zero
  remainder,    ///< likewise
  shift_left,   ///< counts are taken modulo 32
  shift_right,  ///< keeps the sign
  bit_and,
  bit_or,
  bit_xor,
  equal,  ///< comparisons give 0 or 1
  less,
  select,  ///< the second operand if the first is not zero, and else the third
};

/// For the operations from `add` on.
[[nodiscard]] std::int32_t compute(ColumnOp op, std::int32_t a, std::int32_t b, std::int32_t c) noexcept;

/// Code without branches, in which each value is computed once. Equal values share a number, and what is
/// constant is folded.
class ColumnCode {
 public:
  using Value = std::uint32_t;
  struct Instruction {
    ColumnOp op;
    Value a = 0;
    Value b = 0;
    Value c = 0;

    friend bool operator<(const Instruction& x, const Instruction& y) {
      return std::tie(x.op, x.a, x.b, x.c) < std::tie(y.op, y.a, y.b, y.c);
    }
  };

  [[nodiscard]] Value constant(std::int32_t value) {
    return number({ColumnOp::constant, static_cast<Value>(value)});
  }
  [[nodiscard]] Value input(std::uint32_t which) { return number({ColumnOp::input, which}); }
  [[nodiscard]] Value lookup(Value index, std::uint32_t table) {
    return number({ColumnOp::lookup, index, table});
  }
  [[nodiscard]] Value binary(ColumnOp op, Value a, Value b);
  [[nodiscard]] Value with_constant(ColumnOp op, Value a, std::int32_t b) {
    return binary(op, a, constant(b));
  }
  [[nodiscard]] Value select(Value condition, Value if_true, Value if_false);

  [[nodiscard]] std::optional<std::int32_t> constant_of(Value value) const;
  /// By Value. Operands come before their uses.
  [[nodiscard]] const std::vector<Instruction>& instructions() const noexcept { return instructions_; }

 private:
  Value number(const Instruction& instruction);

  std::vector<Instruction> instructions_;
  std::map<Instruction, Value> numbers_;
};

/// Some steps of one actor, in a form that can be applied to a column of states at once. The inputs of the
/// code are the bytes of the state, by offset.
struct ColumnProgram {
  struct Write {
    std::uint32_t offset;
    ColumnCode::Value value;  ///< its lowest byte
  };
  /// One way through the steps, which always runs the same statements. Its edge has no flags and no marks.
  struct Way {
    ColumnCode::Value taken;  ///< 0 or 1
    std::vector<Write> writes;
  };

  ColumnCode code;
  std::vector<Way> ways;
  /// Not zero where the ways do not tell the whole story, as when an assertion fails.
  ColumnCode::Value exceptional = 0;
};

}  // namespace trawl
