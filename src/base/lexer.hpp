#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/source.hpp"

namespace trawl {

struct Token {
  enum class Kind : std::uint8_t {
    end,
    name,       ///< keywords too
    number,     ///< digits, with any letters that follow them: "10", "10s", "0x1f"
    string,     ///< with its quotes
    character,  ///< with its quotes
    symbol,
    verbatim,  ///< from Lexer::bracketed(), with its brackets
    invalid,   ///< a stray character, or a string or comment that is not closed
  };
  Kind kind = Kind::end;
  bool starts_line = false;
  bool spaced = false;  ///< white space or a comment comes before it
  std::string_view text;
  Location where;

  [[nodiscard]] bool is(std::string_view spelling) const noexcept {
    return (kind == Kind::name || kind == Kind::symbol) && text == spelling;
  }
};

/// What differs between our languages at the level of characters.
struct LexerRules {
  /// Symbols of several characters, the longest first. Any other punctuation mark is a symbol by itself.
  std::vector<std::string_view> symbols;
  std::vector<std::string_view> line_comments{"//"};
  bool block_comments = true;
  bool characters = false;  ///< 'a' is a token
  bool fractions = false;   ///< 1.5 is one number
};

/// Cuts text into tokens, which point into it. It never fails: a parser reports an invalid token if it
/// meets one.
class Lexer {
 public:
  Lexer(std::string_view text, std::uint32_t file, const LexerRules& rules)
      : text_(text), rules_(&rules), file_(file) {}

  Token next();
  /// All that is left, ending with a token of kind `end`.
  std::vector<Token> all();
  /// The text from `opener`, which next() has just returned, to its partner, as one token.
  Token bracketed(const Token& opener, char closer);
  /// The text up to the end of the line.
  std::string_view rest_of_line();
  /// Gives the next line another place, as `#line` does.
  void renumber(std::uint32_t file, std::uint32_t next_line) noexcept;

 private:
  [[nodiscard]] bool looking_at(std::string_view prefix) const {
    return text_.substr(at_).starts_with(prefix);
  }
  [[nodiscard]] char ahead(std::size_t distance) const noexcept {
    return at_ + distance < text_.size() ? text_[at_ + distance] : '\0';
  }
  void advance_to(std::size_t end) noexcept;
  void skip_space_and_comments();
  Token::Kind scan();
  void scan_word();
  bool scan_quoted(char quote);

  std::string_view text_;
  const LexerRules* rules_;
  std::uint32_t file_;
  std::uint32_t line_ = 1;
  std::size_t at_ = 0;
  std::size_t line_start_ = 0;
  bool fresh_line_ = true;
};

/// A string token's value: no quotes, and \n, \t, \r, \" and \\ replaced. Other escapes are kept.
[[nodiscard]] std::string unquote(std::string_view quoted);

}  // namespace trawl
