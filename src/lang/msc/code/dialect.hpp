#pragma once

#include <set>

#include "lang/msc/chart.hpp"

namespace trawl::msc {

/// A chart's names, types and expressions in C++ or Java. Names of our own start with `tr_`.
class Dialect {
 public:
  Dialect(const Chart& source, bool is_java);

  using Scope = std::set<std::string>;
  /// The name, with underscores until it is neither reserved nor in the scope, to which it is added.
  [[nodiscard]] std::string claim(Scope& scope, std::string name) const;
  /// Makes these the parameters that expressions name. Returns their declarations.
  std::vector<std::string> enter(const std::vector<Slot>& slots);

  [[nodiscard]] std::string type(Type type) const;
  [[nodiscard]] std::string passed(Type type) const;
  [[nodiscard]] std::string zero(Type type) const;
  [[nodiscard]] std::string number(std::int64_t value) const;
  [[nodiscard]] std::string literal(std::string_view text) const;
  [[nodiscard]] std::string task(Index index) const;
  [[nodiscard]] std::string expression(const Expr& expr) const;
  [[nodiscard]] std::string block(const Block& statements, const std::string& indent) const;
  /// Any text as one line of comment.
  [[nodiscard]] static std::string comment(std::string_view text);

  const Chart& chart;
  const bool java;
  /// For tests, which reach the monitor from outside.
  bool outside = false;

  std::string name;
  std::vector<std::string> records, events, variables, functions, tasks, parameters;
  std::vector<std::vector<std::string>> fields;

 private:
  [[nodiscard]] std::string binary(const Expr& expr) const;
  [[nodiscard]] std::string assignment(const Expr& target, const std::string& value) const;
  [[nodiscard]] std::string list(const std::vector<Expr>& operands) const;

  Scope members_;
};

[[nodiscard]] std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");

}  // namespace trawl::msc
