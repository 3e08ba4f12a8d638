#include "base/token_cursor.hpp"

#include <fmt/core.h>

#include <charconv>

namespace trawl {
namespace {

std::string what_is_invalid(std::string_view text) {
  if (text.starts_with("/*")) return "this comment is never closed";
  if (text.starts_with('"')) return "this string is not closed on its line";
  if (text.starts_with('\'')) return "this character constant is not closed on its line";
  if (text == "{" || text == "[" || text == "(") return fmt::format("this '{}' is never closed", text);
  if (text == "\u00a0") return "a no-break space cannot stand here; use an ordinary one";
  if (text.size() > 1) return fmt::format("the character '{}' cannot stand here", text);
  return fmt::format("the byte 0x{:02x} cannot stand here", static_cast<unsigned char>(text[0]));
}

}  // namespace

const Token& TokenCursor::take() noexcept {
  const Token& token = peek();
  if (token.kind != Token::Kind::end) ++next_;
  return token;
}

bool TokenCursor::accept(std::string_view spelling) noexcept {
  if (!at(spelling)) return false;
  take();
  return true;
}

const Token& TokenCursor::expect(std::string_view spelling) {
  if (!at(spelling)) expected(fmt::format("'{}'", spelling));
  return take();
}

const Token& TokenCursor::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) expected(what);
  return take();
}

std::uint64_t TokenCursor::expect_number(std::uint64_t largest) {
  const Token& token = expect(Token::Kind::number, "a number");
  const char* const end = token.text.data() + token.text.size();
  std::uint64_t value = 0;
  const auto [stop, problem] = std::from_chars(token.text.data(), end, value);
  if (stop != end) fail(token, fmt::format("'{:.40}' is not a whole decimal number", token.text));
  if (problem != std::errc() || value > largest) fail(token, fmt::format("this number is above {}", largest));
  return value;
}

void TokenCursor::expected(std::string_view what, std::string hint) const {
  const Token& token = peek();
  if (token.kind == Token::Kind::invalid) fail(token, what_is_invalid(token.text));
  if (at_end()) fail(token, fmt::format("expected {}, but the text ends", what), std::move(hint));
  fail(token, fmt::format("expected {}, found '{:.40}'", what, token.text), std::move(hint));
}

void TokenCursor::fail(const Token& token, std::string message, std::string hint) const {
  sources_->fail(token.where, std::move(message), std::move(hint));
}

TokenCursor TokenCursor::branch(std::span<const Token> tokens) const {
  TokenCursor cursor(tokens, *sources_);
  cursor.depth_ = depth_;
  return cursor;
}

TokenCursor::Nested::Nested(TokenCursor& cursor) : cursor_(cursor) {
  if (cursor.depth_ == deepest_nesting)
    throw PastLimit(cursor.sources_->diagnostic(
        cursor.peek().where, fmt::format("this is nested more than {} deep", deepest_nesting)));
  ++cursor.depth_;
}

std::string spell(std::span<const Token> tokens) {
  std::string text;
  for (const Token& token : tokens) {
    if (token.spaced && !text.empty()) text += ' ';
    text += token.text;
  }
  return text;
}

}  // namespace trawl
