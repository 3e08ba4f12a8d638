#pragma once

#include "base/token_cursor.hpp"
#include "lang/tropos/text/syntax.hpp"

namespace trawl::tropos {

/// Reads formulas, and leaves their names unresolved. No word is reserved but the operators' letters: a
/// keyword is one by its position, so `actor` can start a class and name an attribute.
class FormulaParser {
 public:
  FormulaParser(const SourceMap& sources, std::uint32_t file);

  Formula formula();
  /// "name: Class (formula)". Where the formula may be left out, it is then `true`.
  Formula binder(Formula::Op op, bool needs_body = true);
  Name name(std::string_view what);
  std::int32_t integer();

  [[nodiscard]] bool at_word(std::string_view keyword, std::size_t ahead = 0) const;
  bool accept_word(std::string_view keyword);
  void expect_word(std::string_view keyword);

 private:
  Formula chain(std::string_view symbol, Formula::Op op, Formula (FormulaParser::*operand)());
  Formula to_the_right(Formula left, Formula::Op op, Formula (FormulaParser::*rest)());
  Formula implication();
  Formula disjunction();
  Formula conjunction();
  Formula until_or_since();
  Formula unary();
  Formula atom();
  Term term();

  std::vector<Token> tokens_;

 public:
  TokenCursor cursor;
};

}  // namespace trawl::tropos
