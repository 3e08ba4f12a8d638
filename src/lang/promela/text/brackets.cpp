#include "lang/promela/text/brackets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "lang/promela/text/parser.hpp"

namespace trawl::promela {
namespace {

/// How far `proctype` may stand from its `active`.
constexpr std::size_t longest_instance_count = 64;

bool is_any_of(const Token& token, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return token.is(word); });
}

bool ends_search(std::span<const Token> tokens, std::size_t at) {
  return tokens[at].kind == Token::Kind::end || starts_unit(tokens, at);
}

bool starts_line_within(const Token& token, std::uint32_t margin) {
  return token.starts_line && token.where.column <= margin;
}

/// The closers that follow `closer` and have no opener, unless the layout shows that the unit has ended.
std::optional<std::size_t> last_surplus_brace(std::span<const Token> tokens, std::size_t closer,
                                              std::uint32_t margin) {
  std::size_t at = closer + 1;
  while (tokens[at].is(";")) ++at;
  if (starts_line_within(tokens[at], margin) && !tokens[at].is("}")) return std::nullopt;
  std::optional<std::size_t> surplus;
  for (std::size_t depth = 0; !ends_search(tokens, at); ++at) {
    if (tokens[at].is("{")) ++depth;
    if (!tokens[at].is("}")) continue;
    if (depth == 0)
      surplus = at;
    else
      --depth;
  }
  return surplus;
}

BlockExtent closed_block(std::span<const Token> tokens, std::size_t opener, std::size_t closer,
                         const SourceMap& sources) {
  const auto surplus = last_surplus_brace(tokens, closer, indentation(tokens[opener], sources));
  if (!surplus) return {closer + 1};
  const Location last = tokens[*surplus].where;
  if (*surplus == closer + 1) return {*surplus + 1, sources.diagnostic(last, "this '}' has no '{'")};
  return {
      *surplus + 1,
      sources.diagnostic(tokens[closer].where,
                         fmt::format("this '}}' closes the '{{' of line {}, so the one on line {} has none",
                                     tokens[opener].where.line, last.line))};
}

BlockExtent unclosed_block(std::span<const Token> tokens, std::size_t opener, const SourceMap& sources) {
  const std::uint32_t margin = indentation(tokens[opener], sources);
  const bool is_indented = !starts_line_within(tokens[opener + 1], margin);
  std::vector<std::size_t> open;
  std::optional<std::size_t> culprit;
  std::size_t at = opener;
  for (; !ends_search(tokens, at); ++at) {
    const Token& token = tokens[at];
    if (token.kind == Token::Kind::invalid && token.text.starts_with('"') && !culprit) culprit = at;
    if (token.is("{")) open.push_back(at);
    if (is_indented && starts_line_within(token, margin) && is_type_keyword(token.text)) break;
    if (!token.is("}")) continue;
    // A closer to the left of its opener's line was meant for an outer block.
    if (!culprit && starts_line_within(token, indentation(tokens[open.back()], sources) - 1))
      culprit = open.back();
    open.pop_back();
    if (culprit && starts_line_within(token, margin)) {
      ++at;
      break;
    }
  }
  const Token& cause = tokens[culprit.value_or(open.back())];
  return {at, sources.diagnostic(cause.where, cause.is("{") ? "this '{' is never closed"
                                                            : "this string is not closed on its line")};
}

/// The brackets that are open at a point of one statement.
class OpenBrackets {
 public:
  explicit OpenBrackets(std::span<const Token> tokens) : tokens_(tokens) {}

  void pass(std::size_t at) {
    const Token& token = tokens_[at];
    if (is_any_of(token, {"(", "[", "{"})) open_.push_back(at);
    if (open_.empty() || !is_any_of(token, {")", "]", "}"})) return;
    // In `(a[i)` the `[` is left open, whereas `a[i)` has a wrong closer.
    const std::string_view opener = token.is(")") ? "(" : token.is("]") ? "[" : "{";
    if (open_.size() > 1 && !tokens_[open_.back()].is(opener) && tokens_[open_.end()[-2]].is(opener)) {
      passed_over_ = passed_over_.value_or(open_.back());
      open_.pop_back();
    }
    open_.pop_back();
  }

  [[nodiscard]] bool empty() const { return open_.empty(); }
  [[nodiscard]] bool is_in_braces() const { return !open_.empty() && tokens_[open_.front()].is("{"); }

  [[nodiscard]] std::optional<std::size_t> unclosed_before(std::size_t limit) const {
    if (passed_over_ && *passed_over_ < limit) return passed_over_;
    const auto later = std::ranges::lower_bound(open_, limit);
    return later == open_.begin() ? std::nullopt : std::optional(later[-1]);
  }

 private:
  std::span<const Token> tokens_;
  std::vector<std::size_t> open_;
  std::optional<std::size_t> passed_over_;
};

bool ends_damaged_statement(std::span<const Token> tokens, std::size_t at, const OpenBrackets& open,
                            std::uint32_t margin) {
  const Token& token = tokens[at];
  const Token& before = tokens[at - 1];
  const bool may_end = can_end_statement(before) || before.kind == Token::Kind::string;
  if (ends_search(tokens, at) || is_any_of(token, {"::", "fi", "od"})) return true;
  if (token.is("{")) return !is_any_of(before, {"=", "of"});
  if (token.is("}")) return !open.is_in_braces();
  if (opens_compound_statement(token)) return token.starts_line || may_end || is_any_of(before, {";", "->"});
  if (open.empty()) return is_any_of(token, {";", "->"}) || (token.starts_line && may_end);
  if (token.is(";")) return tokens[at + 1].starts_line;
  return may_end && token.kind == Token::Kind::name && starts_line_within(token, margin);
}

}  // namespace

bool can_end_statement(const Token& token) {
  switch (token.kind) {
    case Token::Kind::symbol:
      return is_any_of(token, {")", "]", "}", "++", "--"});
    case Token::Kind::name:
      return !is_keyword(token.text) ||
             is_any_of(token, {"fi", "od", "else", "break", "timeout", "skip", "true", "false", "np_"});
    default:
      return token.kind != Token::Kind::string;
  }
}

bool opens_compound_statement(const Token& token) {
  return is_any_of(token, {"if", "do", "atomic", "d_step", "for"});
}

bool starts_unit(std::span<const Token> tokens, std::size_t at) {
  const auto ahead = [&](std::size_t distance) -> const Token& {
    return tokens[std::min(at + distance, tokens.size() - 1)];
  };
  const Token& word = tokens[at];
  if (word.kind != Token::Kind::name || !is_keyword(word.text)) return false;
  const bool is_named = ahead(1).kind == Token::Kind::name;
  if (word.is("active")) {
    std::size_t distance = 1;
    if (ahead(1).is("["))
      while (distance < longest_instance_count && !ahead(distance++).is("]")) {
      }
    return is_any_of(ahead(distance), {"proctype", "D_proctype"});
  }
  if (word.is("init")) return is_any_of(ahead(1), {"{", "priority", "provided"});
  if (is_any_of(word, {"proctype", "D_proctype", "inline"})) return is_named && ahead(2).is("(");
  return is_any_of(word, {"typedef", "ltl", "never", "trace", "notrace"}) && ahead(is_named ? 2 : 1).is("{");
}

std::uint32_t indentation(const Token& token, const SourceMap& sources) {
  const std::string_view line = sources.line(token.where);
  return static_cast<std::uint32_t>(std::min(line.find_first_not_of(" \t"), line.size()) + 1);
}

BlockExtent block_extent(std::span<const Token> tokens, std::size_t opener, const SourceMap& sources) {
  std::size_t depth = 0;
  for (std::size_t at = opener; !ends_search(tokens, at); ++at) {
    if (tokens[at].is("{")) ++depth;
    if (tokens[at].is("}") && --depth == 0) return closed_block(tokens, opener, at, sources);
  }
  return unclosed_block(tokens, opener, sources);
}

DamagedStatement damaged_statement(std::span<const Token> tokens, std::size_t start, std::size_t error) {
  DamagedStatement found{.end = start};
  OpenBrackets open(tokens);
  for (std::size_t& at = found.end; tokens[at].kind != Token::Kind::end; open.pass(at++)) {
    if (at == error) found.error_is_in_brackets = !open.empty() && !open.is_in_braces();
    if (at >= error && at > start && ends_damaged_statement(tokens, at, open, tokens[start].where.column))
      break;
  }
  found.unclosed = open.unclosed_before(error);
  return found;
}

std::size_t end_of_damaged_unit(std::span<const Token> tokens, std::size_t start, std::size_t error) {
  const DamagedStatement head = damaged_statement(tokens, start, error);
  std::optional<std::size_t> end;
  std::ptrdiff_t depth = 0;
  std::size_t at = head.end;
  for (; !ends_search(tokens, at); ++at) {
    const Token& token = tokens[at];
    const bool may_start = is_any_of(tokens[at - 1], {";", "}"}) || token.starts_line;
    if (!end && depth == 0 && may_start && token.kind == Token::Kind::name) end = at;
    if (token.is("{")) ++depth;
    if (token.is("}") && --depth < 0) {
      // Its `{` is missing, so all up to here was a body.
      depth = 0;
      end.reset();
    }
  }
  return end.value_or(at);
}

}  // namespace trawl::promela
