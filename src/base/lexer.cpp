#include "base/lexer.hpp"

#include <algorithm>

namespace trawl {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool is_punctuation(char c) { return c > ' ' && c < 127; }

}  // namespace

void Lexer::advance_to(std::size_t end) noexcept {
  for (end = std::min(end, text_.size()); at_ < end; ++at_) {
    if (text_[at_] != '\n') continue;
    ++line_;
    line_start_ = at_ + 1;
    fresh_line_ = true;
  }
}

void Lexer::skip_space_and_comments() {
  while (at_ < text_.size()) {
    if (is_space(text_[at_])) {
      advance_to(at_ + 1);
    } else if (std::ranges::any_of(rules_->line_comments,
                                   [&](std::string_view mark) { return looking_at(mark); })) {
      rest_of_line();
    } else if (rules_->block_comments && looking_at("/*")) {
      const std::size_t close = text_.find("*/", at_ + 2);
      if (close == std::string_view::npos) return;
      advance_to(close + 2);
    } else {
      return;
    }
  }
}

Token Lexer::next() {
  const std::size_t previous_end = at_;
  skip_space_and_comments();
  const std::size_t start = at_;
  Token token{.starts_line = fresh_line_,
              .spaced = start != previous_end,
              .where = {file_, line_, static_cast<std::uint32_t>(start - line_start_ + 1)}};
  token.kind = scan();
  token.text = text_.substr(start, at_ - start);
  fresh_line_ = false;
  return token;
}

Token::Kind Lexer::scan() {
  if (at_ == text_.size()) return Token::Kind::end;
  const char first = text_[at_];
  if (is_letter(first)) {
    scan_word();
    return Token::Kind::name;
  }
  if (is_digit(first)) {
    scan_word();
    if (rules_->fractions && ahead(0) == '.' && is_digit(ahead(1))) scan_word();
    return Token::Kind::number;
  }
  if (first == '"') return scan_quoted(first) ? Token::Kind::string : Token::Kind::invalid;
  if (first == '\'' && rules_->characters)
    return scan_quoted(first) ? Token::Kind::character : Token::Kind::invalid;
  if (rules_->block_comments && looking_at("/*")) {
    advance_to(text_.size());
    return Token::Kind::invalid;
  }
  if (!is_punctuation(first)) {
    ++at_;
    while ((static_cast<unsigned char>(ahead(0)) & 0xC0) == 0x80) ++at_;
    return Token::Kind::invalid;
  }
  const auto symbol = std::ranges::find_if(
      rules_->symbols, [&](std::string_view text) { return text[0] == first && looking_at(text); });
  at_ += symbol == rules_->symbols.end() ? 1 : symbol->size();
  return Token::Kind::symbol;
}

void Lexer::scan_word() {
  ++at_;
  while (is_letter(ahead(0)) || is_digit(ahead(0))) ++at_;
}

bool Lexer::scan_quoted(char quote) {
  for (++at_; at_ < text_.size() && text_[at_] != '\n'; ++at_) {
    if (text_[at_] == quote) {
      ++at_;
      return true;
    }
    if (text_[at_] == '\\' && at_ + 1 < text_.size() && ahead(1) != '\n') ++at_;
  }
  return false;
}

std::vector<Token> Lexer::all() {
  std::vector<Token> tokens;
  do tokens.push_back(next());
  while (tokens.back().kind != Token::Kind::end);
  return tokens;
}

Token Lexer::bracketed(const Token& opener, char closer) {
  Token whole = opener;
  whole.kind = Token::Kind::verbatim;
  for (std::size_t depth = 1; depth > 0;) {
    const Token token = next();
    if (token.kind == Token::Kind::end) {
      whole.kind = Token::Kind::invalid;
      return whole;
    }
    if (token.is(opener.text)) ++depth;
    if (token.is({&closer, 1})) --depth;
  }
  whole.text = {opener.text.data(), text_.data() + at_};
  return whole;
}

std::string_view Lexer::rest_of_line() {
  const std::size_t start = at_;
  at_ = std::min(text_.find('\n', at_), text_.size());
  return text_.substr(start, at_ - start);
}

void Lexer::renumber(std::uint32_t file, std::uint32_t next_line) noexcept {
  file_ = file;
  line_ = next_line - 1;
}

std::string unquote(std::string_view quoted) {
  constexpr std::string_view escapes = "ntr\"\\";
  constexpr std::string_view meanings = "\n\t\r\"\\";
  const std::string_view inner = quoted.substr(1, quoted.size() - 2);
  std::string value;
  for (std::size_t i = 0; i < inner.size(); ++i) {
    const std::size_t escape =
        inner[i] == '\\' && i + 1 < inner.size() ? escapes.find(inner[i + 1]) : escapes.npos;
    if (escape != escapes.npos) ++i;
    value += escape == escapes.npos ? inner[i] : meanings[escape];
  }
  return value;
}

}  // namespace trawl
