#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "base/token_cursor.hpp"
#include "logic/formula.hpp"

namespace trawl::testing {

/// Formulas in SPIN's notation over plain names, which are numbered as they come.
class FormulaText {
 public:
  std::vector<std::string> names;

  logic::Formula parse(std::string text) {
    static const LexerRules rules{.symbols = {"<->", "->", "&&", "||", "[]", "<>"}};
    SourceMap sources;
    const std::uint32_t file = sources.add("formula", std::move(text));
    const std::vector<Token> tokens = Lexer(sources.text(file), file, rules).all();
    TokenCursor cursor(tokens, sources);
    cursor_ = &cursor;
    logic::Formula formula = parse_infix(cursor, *this);
    if (!cursor.at_end()) cursor.expected("an operator");
    return formula;
  }

  logic::Formula operand() {
    for (const auto& [symbol, op, level] : operators) {
      if (level == 0 && cursor_->accept(symbol)) return logic::apply(op, operand());
    }
    if (cursor_->accept("true")) return {logic::Op::truth};
    if (cursor_->accept("false")) return {logic::Op::falsity};
    if (cursor_->accept("(")) {
      logic::Formula inside = parse_infix(*cursor_, *this);
      cursor_->expect(")");
      return inside;
    }
    const std::string name(cursor_->expect(Token::Kind::name, "a formula").text);
    if (std::ranges::count(names, name) == 0) names.push_back(name);
    return logic::atom(static_cast<std::uint32_t>(std::ranges::find(names, name) - names.begin()));
  }
  static Binding binding(const Token& token) { return {operator_of(token).level}; }
  static logic::Formula combine(const Token& infix, logic::Formula left, logic::Formula right) {
    return logic::apply(operator_of(infix).op, std::move(left), std::move(right));
  }

 private:
  struct Operator {
    std::string_view symbol;
    logic::Op op;
    int level;  ///< 0 for a prefix
  };
  static constexpr std::array<Operator, 11> operators{{{"!", logic::Op::negation, 0},
                                                       {"X", logic::Op::next, 0},
                                                       {"[]", logic::Op::always, 0},
                                                       {"<>", logic::Op::eventually, 0},
                                                       {"->", logic::Op::implication, 1},
                                                       {"<->", logic::Op::equivalence, 1},
                                                       {"||", logic::Op::disjunction, 2},
                                                       {"&&", logic::Op::conjunction, 3},
                                                       {"U", logic::Op::until, 4},
                                                       {"W", logic::Op::weak_until, 4},
                                                       {"V", logic::Op::release, 4}}};

  static Operator operator_of(const Token& token) {
    const auto found = std::ranges::find(operators, token.text, &Operator::symbol);
    return found == operators.end() ? Operator{} : *found;
  }

  TokenCursor* cursor_ = nullptr;
};

}  // namespace trawl::testing
