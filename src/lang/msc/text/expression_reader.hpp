#pragma once

#include <map>

#include "base/token_cursor.hpp"
#include "lang/msc/chart.hpp"

namespace trawl::msc {

[[nodiscard]] const LexerRules& lexer_rules();

/// Reads what assertions, bindings and scenarios have in common. It throws InputError.
class ExpressionReader {
 public:
  ExpressionReader(TokenCursor& cursor, const Chart& chart) : cursor_(cursor), chart_(chart) {}

  [[nodiscard]] Expr expression(Type wanted);
  /// `(a, b)` for these parameters.
  [[nodiscard]] std::vector<Expr> arguments(const std::vector<Slot>& parameters);
  /// The call of the function whose name was just read.
  [[nodiscard]] Expr call(Index function);
  [[nodiscard]] Expr any_expression();
  [[nodiscard]] Type type();
  [[nodiscard]] Time duration();
  /// `T.S`, or a name that only one task has.
  [[nodiscard]] Index state();

  template <class Item>
  [[nodiscard]] Index named(const std::vector<Item>& items, const char* what) {
    const Token& token = cursor_.expect(Token::Kind::name, std::string("the name of ") + what);
    std::vector<std::string_view> names;
    for (const Item& item : items) {
      if constexpr (std::is_same_v<Item, std::string>)
        names.emplace_back(item);
      else
        names.emplace_back(item.name);
    }
    return position(token, names, what);
  }

  // What names may mean.
  std::vector<Slot> parameters;
  std::map<std::string, Expr, std::less<>> constants;
  bool sees_instance = true;
  /// Set while `$n` may be read.
  ChartBinding* captures = nullptr;

  // For parse_infix().
  [[nodiscard]] Expr operand();
  [[nodiscard]] static Binding binding(const Token& token);
  [[nodiscard]] Expr combine(const Token& infix, Expr left, Expr right) const;

 private:
  [[nodiscard]] Index position(const Token& token, const std::vector<std::string_view>& names,
                               const char* what) const;
  [[nodiscard]] Expr primary();
  [[nodiscard]] Expr number(bool is_negative);
  /// The expression itself, unless it is an int where a decimal is wanted.
  [[nodiscard]] Expr widened(const Token& at, Expr expr, Type wanted) const;
  [[nodiscard]] Expr arithmetic(const Token& at, const char* op, Expr left, Expr right) const;
  [[nodiscard]] Expr decimal_product(const Token& at, const Expr& left, const Expr& right) const;
  [[nodiscard]] Expr name();
  [[nodiscard]] Expr capture();
  [[nodiscard]] Expr node(const Token& at, Expr made, std::vector<Expr> operands) const;
  void require(const Token& at, const Expr& expr, Type wanted) const;

  TokenCursor& cursor_;
  const Chart& chart_;
  Type expected_ = none;
};

}  // namespace trawl::msc
