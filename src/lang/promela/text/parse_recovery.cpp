// What the parser does after a mistake. It skips the rest of the statement or unit, and excuses the names in
// it. Once the nesting of a body is in doubt, it reads on through stray closers and says no more about them.

#include <fmt/core.h>

#include <algorithm>

#include "lang/promela/text/brackets.hpp"
#include "lang/promela/text/parser.hpp"

namespace trawl::promela {
namespace {

std::string block_keyword_hint(std::string_view word) {
  return spelling_hint(word, {"fi", "od", "if", "do"});
}

}  // namespace

bool Parser::is_new_word(const Token& token) const {
  return token.kind == Token::Kind::name && !is_keyword(token.text) &&
         !context_.declared.contains(token.text);
}

void Parser::note_syntax_error(std::size_t start, Diagnostic error) {
  const auto is_lost = [&](const Token& token) {
    return is_new_word(token) && context_.mistakes.excuses(token.text);
  };
  const Token& found = in_.peek();
  const bool follows_lost_name = in_.position() > start && is_lost(in_.previous()) &&
                                 (found.kind == Token::Kind::name || found.is("(") || found.is(":"));
  // Skipped text may have declared it as a type, an inline or a proctype.
  if (is_lost(found) || follows_lost_name) return context_.mistakes.note_consequence();

  if (error.message.starts_with("expected")) {
    const DamagedStatement damage = damaged_statement(in_.tokens(), start, in_.position());
    if (damage.unclosed) {
      const Token& opener = in_.tokens()[*damage.unclosed];
      error = context_.sources.diagnostic(opener.where, fmt::format("this '{}' is never closed", opener.text),
                                          fmt::format("on line {}: {}", error.place.line, error.message));
    } else if (found.is("=") && can_end_statement(in_.previous()) &&
               (damage.error_is_in_brackets || mode_ == Mode::formula)) {
      error = context_.sources.diagnostic(found.where, "'=' assigns, and cannot stand in a condition",
                                          "to compare, write '=='");
    } else if ((found.is(")") || found.is("]")) && !damage.error_is_in_brackets) {
      error.message = fmt::format("this '{}' has no '{}'", found.text, found.is(")") ? '(' : '[');
    }
  }
  context_.mistakes.note(std::move(error));
}

void Parser::skip_to(std::size_t start, std::size_t end) {
  while (in_.position() < end) in_.take();
  for (const Token& token : in_.since(start))
    if (token.kind == Token::Kind::name) context_.mistakes.excuse(token.text);
  context_.is_damaged = true;
  open_brackets_ = 0;
}

syntax::Stmt Parser::damaged_step(std::size_t start, Diagnostic error) {
  note_syntax_error(start, std::move(error));
  const bool is_missing = in_.position() == start && at_sequence_end();
  skip_to(start, is_missing ? start : damaged_statement(in_.tokens(), start, in_.position()).end);
  for (const Token& token : in_.since(start)) {
    const bool may_hide_closer =
        (token.kind == Token::Kind::invalid && token.text.find_first_of("\"'{[") == 0) ||
        (is_new_word(token) && !block_keyword_hint(token.text).empty());
    if (opens_compound_statement(token) || may_hide_closer) lose_shape();
    if (token.is("chan")) context_.is_whole = false;
  }
  return {.kind = syntax::Stmt::Kind::declaration, .where = in_.tokens()[start].where};
}

void Parser::mend_missing_separator(std::size_t start, syntax::Stmt& last) {
  Diagnostic error = *mistake_in([&] { in_.expected("';' between two statements"); });
  if (!last.sequences.empty()) return context_.mistakes.note(std::move(error));
  if (const Token& word = in_.previous(); is_new_word(word) && last.text == word.text &&
                                          !in_.at(Token::Kind::invalid) &&
                                          (in_.at(Token::Kind::name) || in_.at("{"))) {
    std::vector<std::string_view> known(keywords().begin(), keywords().end());
    known.insert(known.end(), context_.typedefs.begin(), context_.typedefs.end());
    std::ranges::sort(known);
    error = context_.sources.diagnostic(word.where, fmt::format("'{}' is not a type or a keyword", word.text),
                                        spelling_hint(word.text, known));
  }
  last = damaged_step(start, std::move(error));
}

void Parser::remember_slip(const Token& word) {
  if (slip_ == nullptr && is_new_word(word) && !block_keyword_hint(word.text).empty()) slip_ = &word;
}

void Parser::lose_shape() { has_lost_shape_ = context_.has_lost_shape = context_.is_damaged = true; }

void Parser::note_wrong_nesting(Diagnostic error) {
  if (has_lost_shape_) return;
  lose_shape();
  if (slip_ != nullptr) {
    error = context_.sources.diagnostic(slip_->where, fmt::format("'{}' is not a keyword", slip_->text),
                                        block_keyword_hint(slip_->text));
    context_.mistakes.excuse(slip_->text);
  }
  context_.mistakes.note(std::move(error));
}

void Parser::close_block(const Token& opener, std::string_view closer) {
  const Token& found = in_.peek();
  if (in_.position() < body_end_ && in_.accept(closer)) {
    // If an outer block turns out to lack its closer, this one has probably taken it.
    if (overindented_ == nullptr && found.starts_line && found.where.line != opener.where.line &&
        found.where.column < indentation(opener, context_.sources))
      overindented_ = &opener;
    return;
  }
  if (has_lost_shape_) return;
  const SourceMap& sources = context_.sources;
  const bool is_inner = overindented_ > &opener && overindented_->text == opener.text;
  const bool is_closer = found.is("fi") || found.is("od");
  const bool is_aligned =
      found.where.line == opener.where.line || found.where.column >= indentation(opener, sources);
  // A closer that no outer block is waiting for is a wrong one, and not a sign that ours is missing.
  const bool is_awaited = std::ranges::count(awaited_closers_, found.text) > 0;
  if (!is_inner && is_closer && (!is_awaited || (is_aligned && found.starts_line && !opener.is("{")))) {
    note_wrong_nesting(sources.diagnostic(
        found.where,
        opener.is("{") ? fmt::format("this '{}' has no '{}'", found.text, found.is("fi") ? "if" : "do")
                       : fmt::format("expected '{}', found '{}'", closer, found.text),
        fmt::format("the '{}' on line {} is still open", opener.text, opener.where.line)));
  } else if (is_inner || in_.position() >= body_end_) {
    note_wrong_nesting(sources.diagnostic((is_inner ? *overindented_ : opener).where,
                                          fmt::format("this '{}' is never closed", opener.text),
                                          fmt::format("its '{}' is missing", closer)));
  } else {
    note_wrong_nesting(sources.diagnostic(
        opener.where, fmt::format("this '{}' is never closed", opener.text),
        fmt::format("expected '{}' before the '{}' on line {}", closer, found.text, found.where.line)));
  }
}

syntax::Sequence Parser::outermost_sequence() {
  const std::size_t opener = in_.position();
  in_.expect("{");
  BlockExtent extent = block_extent(in_.tokens(), opener, context_.sources);
  body_end_ = extent.end;
  has_lost_shape_ = false;
  slip_ = overindented_ = nullptr;

  syntax::Sequence steps = sequence();
  while (in_.position() < body_end_) {
    const Token& stray = in_.take();
    if (stray.is("::")) {
      note_wrong_nesting(context_.sources.diagnostic(stray.where, "this '::' stands outside any if or do"));
    } else if (!stray.is("}")) {
      note_wrong_nesting(context_.sources.diagnostic(
          stray.where, fmt::format("this '{}' has no '{}'", stray.text, stray.is("fi") ? "if" : "do")));
    } else if (extent.mistake) {
      note_wrong_nesting(*extent.mistake);
    }
    if (in_.position() < body_end_) separators();
    if (at_sequence_end()) continue;
    for (syntax::Stmt& further : sequence()) steps.push_back(std::move(further));
  }
  if (extent.mistake) note_wrong_nesting(std::move(*extent.mistake));
  body_end_ = SIZE_MAX;
  return steps;
}

std::optional<std::span<const Token>> Parser::braced_tokens() {
  const std::size_t start = in_.position();
  in_.expect("{");
  BlockExtent extent = block_extent(in_.tokens(), start, context_.sources);
  if (extent.mistake) {
    context_.mistakes.note(std::move(*extent.mistake));
    skip_to(start, extent.end);
    context_.is_whole = false;
    return std::nullopt;
  }
  while (in_.position() < extent.end) in_.take();
  return in_.since(start);
}

void Parser::skip_damaged_unit(std::size_t start, Diagnostic error, bool follows_damage) {
  // Statements that have lost their proctype are one mistake.
  const bool may_declare =
      in_.position() > start || (is_new_word(in_.peek()) && in_.peek(1).kind == Token::Kind::name);
  if (may_declare || !follows_damage)
    note_syntax_error(start, std::move(error));
  else
    context_.mistakes.note_consequence();
  skip_to(start, end_of_damaged_unit(in_.tokens(), start, in_.position()));
  context_.is_whole = false;
  mode_ = Mode::top_level;
}

bool Parser::skip_to_body(std::size_t start, Diagnostic error) {
  const std::span<const Token> tokens = in_.tokens();
  const std::size_t end = damaged_statement(tokens, start, in_.position()).end;
  std::size_t body = end;
  while (tokens[body].kind != Token::Kind::end && !tokens[body].is("{") && !starts_unit(tokens, body) &&
         tokens[body].where.line == tokens[end].where.line)
    ++body;
  if (!tokens[body].is("{")) return false;
  note_syntax_error(start, std::move(error));
  skip_to(start, body);
  context_.is_whole = false;
  return true;
}

}  // namespace trawl::promela
