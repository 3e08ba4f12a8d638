#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/lexer.hpp"

namespace trawl {

/// A parser's position in its tokens. What it refuses, it throws as an InputError at the token.
class TokenCursor {
 public:
  /// Brackets, blocks and prefix operators nest no deeper, which keeps recursive code within its stack.
  static constexpr std::size_t deepest_nesting = 500;

  /// `tokens` ends with one of kind `end`, and outlives the cursor.
  TokenCursor(std::span<const Token> tokens, const SourceMap& sources)
      : tokens_(tokens), sources_(&sources) {}

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const noexcept {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  [[nodiscard]] const Token& previous() const noexcept { return tokens_[next_ == 0 ? 0 : next_ - 1]; }
  [[nodiscard]] bool at(std::string_view spelling) const noexcept { return peek().is(spelling); }
  [[nodiscard]] bool at(Token::Kind kind) const noexcept { return peek().kind == kind; }
  [[nodiscard]] bool at_end() const noexcept { return at(Token::Kind::end); }

  const Token& take() noexcept;
  bool accept(std::string_view spelling) noexcept;
  const Token& expect(std::string_view spelling);
  /// `what` completes "expected ...", such as "a state's name".
  const Token& expect(Token::Kind kind, std::string_view what);
  /// A decimal number up to `largest`.
  std::uint64_t expect_number(std::uint64_t largest);

  /// "expected WHAT, found ...", or what is wrong with an invalid token.
  [[noreturn]] void expected(std::string_view what, std::string hint = {}) const;
  [[noreturn]] void fail(const Token& token, std::string message, std::string hint = {}) const;

  [[nodiscard]] std::size_t position() const noexcept { return next_; }
  /// All of them, read or not.
  [[nodiscard]] std::span<const Token> tokens() const noexcept { return tokens_; }
  [[nodiscard]] std::span<const Token> since(std::size_t start) const {
    return tokens_.subspan(start, next_ - start);
  }
  /// A cursor over other tokens, such as a macro's, that counts its nesting on from here.
  [[nodiscard]] TokenCursor branch(std::span<const Token> tokens) const;

  /// Held by a recursive rule while it parses.
  class Nested {
   public:
    explicit Nested(TokenCursor& cursor);
    ~Nested() { --cursor_.depth_; }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;

   private:
    TokenCursor& cursor_;
  };

 private:
  std::span<const Token> tokens_;
  const SourceMap* sources_;
  std::size_t next_ = 0;
  std::size_t depth_ = 0;
};

/// The tokens as one line of text, spaced as they were written.
[[nodiscard]] std::string spell(std::span<const Token> tokens);

/// How tightly an infix operator binds.
struct Binding {
  int level = 0;  ///< higher is tighter; 0 for a token that is no operator
  bool right_associative = false;
};

/// Precedence climbing, for the operators of at least level `loosest`. The grammar supplies
/// `Node operand()`, `Binding binding(const Token&)` and `Node combine(const Token&, Node, Node)`.
/// A long chain gives a deep tree, so `combine` should limit the depth of what it builds.
template <class Grammar>
auto parse_infix(TokenCursor& cursor, Grammar& grammar, int loosest = 1) -> decltype(grammar.operand()) {
  const TokenCursor::Nested nested(cursor);
  auto left = grammar.operand();
  for (;;) {
    const Binding binding = grammar.binding(cursor.peek());
    if (binding.level < loosest) return left;
    const Token& infix = cursor.take();
    auto right = parse_infix(cursor, grammar, binding.level + (binding.right_associative ? 0 : 1));
    left = grammar.combine(infix, std::move(left), std::move(right));
  }
}

}  // namespace trawl
