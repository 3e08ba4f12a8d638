#pragma once

#include <map>
#include <vector>

#include "lang/promela/run/machine.hpp"
#include "model/column_program.hpp"

namespace trawl::promela {

/// Thrown for what ColumnCode cannot express.
struct NotForColumns {};

/// A state whose bytes are formulas over those of the source.
class SymbolicState {
 public:
  using Value = ColumnCode::Value;

  [[nodiscard]] Value read(ColumnCode& code, std::uint32_t offset, Scalar scalar) const;
  void write(ColumnCode& code, std::uint32_t offset, Scalar scalar, Value value);
  /// The bytes that may differ from the source's.
  [[nodiscard]] std::vector<ColumnProgram::Write> writes(ColumnCode& code) const;

 private:
  /// Byte `index` of a value that was written with `size` bytes.
  struct Byte {
    Value whole;
    std::uint32_t index;
    std::uint32_t size;
  };
  [[nodiscard]] Value byte_at(ColumnCode& code, std::uint32_t offset) const;

  std::map<std::uint32_t, Byte> written_;
};

/// Turns one process's expressions and assignments into ColumnCode. Throws NotForColumns.
class ColumnValues {
 public:
  using Value = ColumnCode::Value;

  ColumnValues(const System& system, const Machine& machine, std::uint32_t pid, ColumnCode& code)
      : system_(system), machine_(machine), pid_(pid), code_(code), failed_(code.constant(0)) {}

  // `reached` is 1 for the states in which the interpreter would do this. Only there do errors count.
  [[nodiscard]] Value evaluate(const Expr& expr, const SymbolicState& state, Value reached);
  [[nodiscard]] Value is_true(const Expr& expr, const SymbolicState& state, Value reached);
  void store(const Store& what, SymbolicState& state, Value reached);

  // For values that are 0 or 1.
  [[nodiscard]] Value both(Value a, Value b);
  [[nodiscard]] Value either(Value a, Value b);
  [[nodiscard]] Value negation(Value a) { return code_.with_constant(ColumnOp::bit_xor, a, 1); }

  void fail_if(Value condition) { failed_ = either(failed_, condition); }
  /// 1 for the states in which something has failed.
  [[nodiscard]] Value failed() const { return failed_; }

 private:
  /// An offset that a load may name, and when it does.
  struct Address {
    std::uint32_t offset;
    Value condition;
  };
  [[nodiscard]] std::vector<Address> addresses(const Expr& load, const SymbolicState& state, Value reached);
  [[nodiscard]] Value binary(Op op, Value a, Value b, Value reached);
  [[nodiscard]] Value buffered_messages(const Expr& expr, const SymbolicState& state, Value reached);

  const System& system_;
  const Machine& machine_;
  const std::uint32_t pid_;
  ColumnCode& code_;
  Value failed_;
};

}  // namespace trawl::promela
