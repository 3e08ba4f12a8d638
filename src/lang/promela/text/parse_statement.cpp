#include <fmt/core.h>

#include <algorithm>

#include "lang/promela/text/parser.hpp"

namespace trawl::promela {

using syntax::Stmt;

bool Parser::at_sequence_end() const {
  return in_.at("}") || in_.at("::") || in_.at("fi") || in_.at("od") || in_.at_end() ||
         in_.position() >= body_end_;
}

bool Parser::separators() {
  const std::size_t start = in_.position();
  while (in_.accept(";") || in_.accept("->")) {
  }
  return in_.position() != start;
}

syntax::Sequence Parser::sequence() {
  const TokenCursor::Nested nested(in_);
  syntax::Sequence steps;
  for (;;) {
    const std::size_t start = in_.position();
    steps.push_back(step());
    const Token& last = in_.previous();
    const bool implied = last.is("}") || last.is("else") || last.kind == Token::Kind::verbatim ||
                         steps.back().is_inline || steps.back().is_damaged() || at_line_break() ||
                         (last.is(">") && in_.peek().starts_line);
    const bool written = separators();
    if (at_sequence_end()) return steps;
    if (!written && !implied) {
      mend_missing_separator(start, steps.back());
      separators();
      if (at_sequence_end()) return steps;
    } else if (!written && in_.at("-")) {
      context_.warnings.push_back(context_.sources.diagnostic(
          in_.peek().where, "this line is a statement of its own, and does not continue the one before",
          "to subtract, put the '-' at the end of that line"));
    }
  }
}

syntax::Sequence Parser::braced_sequence() {
  const Token& opener = in_.expect("{");
  syntax::Sequence steps = sequence();
  close_block(opener, "}");
  return steps;
}

bool Parser::at_label() const {
  const Token& name = in_.peek();
  return name.kind == Token::Kind::name && in_.peek(1).is(":") && !is_keyword(name.text) &&
         !context_.proctypes.contains(name.text);
}

Stmt Parser::step() {
  const std::size_t start = in_.position();
  Stmt stmt;
  if (std::optional<Diagnostic> error = mistake_in([&] { stmt = sound_step(); }))
    return damaged_step(start, std::move(*error));
  if (stmt.text == in_.previous().text) remember_slip(in_.previous());
  return stmt;
}

Stmt Parser::sound_step() {
  if (at_sequence_end()) in_.expected("a statement", "where nothing is to happen, write skip");
  std::vector<syntax::Name> labels;
  while (at_label()) {
    labels.push_back(new_name("a label"));
    in_.take();
  }
  Stmt stmt{.where = in_.peek().where};
  if (!labels.empty() && (at_sequence_end() || in_.at(";"))) {
    stmt.where = labels.back().where;
    stmt.text = "skip";
    stmt.operands.push_back({.where = stmt.where, .value = 1});
  } else if (at_declaration() || in_.at("xr") || in_.at("xs")) {
    if (!labels.empty())
      context_.sources.fail(labels.back().where, "a label cannot stand on a declaration",
                            "put 'skip;' after the label");
    stmt.kind = at_declaration() ? Stmt::Kind::declaration : Stmt::Kind::exclusive;
    if (stmt.kind == Stmt::Kind::declaration) {
      stmt.declarations = declarations();
    } else {
      do {
        in_.take();
        stmt.operands.push_back(reference());
      } while (in_.at(","));
    }
  } else {
    stmt = statement();
  }
  stmt.fair_labels = fair_labels(labels);
  stmt.labels = std::move(labels);
  if (!in_.accept("unless")) return stmt;

  const TokenCursor::Nested nested(in_);
  Stmt guarded{.kind = Stmt::Kind::unless, .where = stmt.where, .sequences = {{}, {}}};
  guarded.sequences[0].push_back(std::move(stmt));
  guarded.sequences[1].push_back(step());
  return guarded;
}

Stmt Parser::statement() {
  const std::size_t start = in_.position();
  Stmt stmt{.where = in_.peek().where};
  if (in_.at("{")) {
    stmt.kind = Stmt::Kind::block;
    stmt.sequences.push_back(braced_sequence());
  } else if (at_inline_call()) {
    inline_call(stmt, nullptr);
  } else {
    keyword_statement(stmt);
  }
  if (stmt.sequences.empty()) stmt.text = spell(in_.since(start));
  return stmt;
}

void Parser::keyword_statement(Stmt& stmt) {
  const Token& keyword = in_.peek();
  const auto opens = [&](std::string_view word, Stmt::Kind kind) {
    if (!in_.accept(word)) return false;
    stmt.kind = kind;
    return true;
  };
  if (opens("if", Stmt::Kind::choice)) {
    options(stmt, "fi");
  } else if (opens("do", Stmt::Kind::loop)) {
    options(stmt, "od");
  } else if (opens("atomic", Stmt::Kind::atomic) || opens("d_step", Stmt::Kind::d_step)) {
    stmt.sequences.push_back(braced_sequence());
  } else if (opens("goto", Stmt::Kind::jump)) {
    stmt.name = new_name("a label");
  } else if (opens("assert", Stmt::Kind::assertion)) {
    stmt.operands.push_back(expression());
  } else if (opens("printf", Stmt::Kind::print)) {
    print(stmt);
  } else if (opens("printm", Stmt::Kind::print)) {
    stmt.operands.push_back(enclosed_expression("(", ")"));
  } else if (opens("set_priority", Stmt::Kind::set_priority)) {
    stmt.operands = arguments();
    if (stmt.operands.size() != 2) in_.fail(keyword, "set_priority takes a process number and a priority");
  } else if (opens("c_code", Stmt::Kind::c_code)) {
    stmt.c = Box(c_text());
  } else if (opens("for", Stmt::Kind::for_range)) {
    for_loop(stmt);
  } else if (opens("select", Stmt::Kind::select)) {
    select(stmt);
  } else if (opens("return", Stmt::Kind::assignment)) {
    if (result_ == nullptr)
      in_.fail(keyword, "'return' belongs in an inline that is called as v = name(...)");
    stmt.operands.push_back(*result_);
    stmt.operands.push_back(expression());
  } else if (!opens("break", Stmt::Kind::leave) && !opens("else", Stmt::Kind::otherwise)) {
    expression_statement(stmt);
  }
}

void Parser::expression_statement(Stmt& stmt) {
  if (in_.peek(2).is("=") && binding(in_.peek(1)).level > 0 && !in_.peek(2).spaced)
    in_.fail(in_.peek(1), fmt::format("Promela has no '{}='", in_.peek(1).text),
             fmt::format("write {0} = {0} {1} ...", in_.peek().text, in_.peek(1).text));
  const std::size_t start = in_.position();
  stmt.operands.push_back(expression());
  if (at_line_break()) return;
  const Token& mark = in_.peek();
  if (in_.accept("=")) {
    if (const syntax::Expr& left = stmt.operands[0];
        left.kind == syntax::Expr::Kind::binary || left.kind == syntax::Expr::Kind::unary)
      in_.fail(mark, "'=' assigns, and cannot stand in a condition", "to compare, write '=='");
    if (at_inline_call()) {
      const syntax::Expr result = std::move(stmt.operands.front());
      stmt.operands.clear();
      inline_call(stmt, &result);
      return;
    }
    stmt.kind = Stmt::Kind::assignment;
    stmt.operands.push_back(expression());
    if (in_.at("?")) in_.expected("';'", "a conditional expression is written (a -> b : c)");
    warn_of_assigning_guard(start, mark, stmt.operands[1]);
  } else if (in_.accept("++") || in_.accept("--")) {
    stmt.kind = Stmt::Kind::assignment;
    syntax::Expr change =
        node(syntax::Expr::Kind::binary, mark, {stmt.operands[0], {.where = mark.where, .value = 1}});
    change.text = mark.text.substr(1);
    stmt.operands.push_back(std::move(change));
  } else if (in_.accept("!") || in_.accept("!!")) {
    stmt.kind = Stmt::Kind::send;
    stmt.out_of_order = mark.is("!!");
    message(stmt.operands, &Parser::expression);
  } else if (in_.accept("?") || in_.accept("??")) {
    stmt.kind = Stmt::Kind::receive;
    stmt.out_of_order = mark.is("??");
    stmt.keeps_message = in_.accept("<");
    message(stmt.operands, &Parser::pattern_field);
    if (stmt.keeps_message) in_.expect(">");
  } else if (mark.is("(") && stmt.operands[0].kind == syntax::Expr::Kind::name) {
    std::vector<std::string_view> known = {"printf", "assert", "select"};
    for (const auto& entry : context_.inlines) known.push_back(entry.first);
    std::ranges::sort(known);
    const std::string_view name = stmt.operands[0].text;
    context_.sources.fail(
        stmt.where, fmt::format("there is no inline '{}' before this point", name),
        context_.proctypes.contains(name) ? "a process is started with 'run'" : spelling_hint(name, known));
  }
}

/// `:: x = 1 -> ...` is Promela, and nearly always a slip. `:: x = x + 1 -> ...` is meant as it stands.
void Parser::warn_of_assigning_guard(std::size_t start, const Token& mark, const syntax::Expr& value) {
  using Kind = syntax::Expr::Kind;
  const std::span<const Token> tokens = in_.tokens();
  while (start >= 2 && tokens[start - 1].is("{") &&
         (tokens[start - 2].is("atomic") || tokens[start - 2].is("d_step")))
    start -= 2;
  if (start == 0 || !tokens[start - 1].is("::") || !in_.at("->") || value.kind == Kind::run) return;
  if (value.kind == Kind::binary && value.text != "&&" && value.text != "||") return;
  const Diagnostic warning = context_.sources.diagnostic(
      mark.where, "this guard assigns, so the option is always open",
      "to compare, write '=='; if the assignment is meant, write ';' for the '->'");
  if (std::ranges::count(context_.warnings, warning.place, &Diagnostic::place) == 0 &&
      context_.warnings.size() < most_warnings)
    context_.warnings.push_back(warning);
}

void Parser::options(Stmt& stmt, std::string_view closer) {
  const Token& opener = in_.previous();
  if (!in_.at("::")) in_.expected("'::' and an option");
  awaited_closers_.push_back(closer);
  const Token& first = in_.peek();
  while (in_.position() < body_end_ && in_.at("::")) {
    const Token& mark = in_.take();
    if (overindented_ == nullptr && first.starts_line && mark.starts_line &&
        mark.where.column < first.where.column)
      overindented_ = &opener;
    stmt.sequences.push_back(sequence());
  }
  awaited_closers_.pop_back();
  close_block(opener, closer);
}

void Parser::for_loop(Stmt& stmt) {
  in_.expect("(");
  ++open_brackets_;
  stmt.operands.push_back(reference());
  if (in_.accept("in")) {
    stmt.kind = Stmt::Kind::for_in;
    stmt.operands.push_back(reference());
  } else {
    in_.expect(":");
    stmt.operands.push_back(expression());
    in_.expect("..");
    stmt.operands.push_back(expression());
  }
  --open_brackets_;
  in_.expect(")");
  stmt.sequences.push_back(braced_sequence());
}

void Parser::select(Stmt& stmt) {
  const std::size_t start = in_.position();
  in_.expect("(");
  ++open_brackets_;
  stmt.operands.push_back(reference());
  in_.expect(":");
  stmt.operands.push_back(expression());
  in_.expect("..");
  stmt.operands.push_back(expression());
  --open_brackets_;
  in_.expect(")");
  // SPIN recognises exactly `(name : digits .. digits)`, in the text as it reads it.
  const std::span<const Token> written = in_.since(start);
  stmt.literal_range = context_.expanding.empty() && written.size() == 7 &&
                       written[1].text.find('_') == std::string_view::npos &&
                       written[3].kind == Token::Kind::number && written[5].kind == Token::Kind::number;
}

void Parser::print(Stmt& stmt) {
  in_.expect("(");
  ++open_brackets_;
  const Token& format = in_.expect(Token::Kind::string, "a format in double quotes");
  stmt.name = {format.text, format.where};
  while (in_.accept(",")) stmt.operands.push_back(expression());
  --open_brackets_;
  in_.expect(")");
}

}  // namespace trawl::promela
