#pragma once

#include <string>

#include "lang/promela/run/system.hpp"

// C for values and for channels. It runs where the prelude's `c`, `s`, `np`, `f` and `pid` are declared, and
// jumps to `fail` on a run-time error.
namespace trawl::promela {

[[nodiscard]] std::string c_value(const System& system, const Expr& expr, Id proctype);
/// A pointer to what a load names.
[[nodiscard]] std::string c_address(const System& system, const Expr& load, Id proctype);
[[nodiscard]] std::string c_read(const std::string& address, Scalar scalar);
/// A statement.
[[nodiscard]] std::string c_write(const std::string& address, Scalar scalar, const std::string& value);

/// The channel that an expression names, as the variable `q`. Whatever is known about it becomes a constant.
class CQueue {
 public:
  /// `arity` is the number of fields that the use needs, or 0 if that tells nothing.
  CQueue(const System& system, const Expr& channel, Id proctype, std::size_t arity);

  /// Statements that declare `number` and `q`.
  [[nodiscard]] const std::string& look_up() const noexcept { return look_up_; }
  /// A statement for where the arity is known to be right, after which the compiler may know the type.
  [[nodiscard]] const std::string& assume_arity() const noexcept { return assume_arity_; }

  /// Statements that set `slot` to the first message whose fields are as given, and go on with `found`.
  /// A null pattern matches anything.
  [[nodiscard]] static std::string search(const System& system, std::span<const Expr* const> pattern,
                                          Id proctype, bool anywhere, const std::string& found);

 private:
  std::string look_up_;
  std::string assume_arity_;
};

}  // namespace trawl::promela
