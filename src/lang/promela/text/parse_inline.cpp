#include <fmt/core.h>

#include <algorithm>

#include "lang/promela/text/parser.hpp"

namespace trawl::promela {
namespace {

/// Inlines that call each other twice double at each level.
constexpr std::size_t most_expanded_tokens = 2'000'000;

/// The body with each parameter replaced by its argument's tokens, and no parentheses added.
std::vector<Token> substitute(const Inline& definition, std::span<const std::span<const Token>> arguments) {
  std::vector<Token> expansion;
  for (const Token& token : definition.body) {
    const auto parameter = std::ranges::find(definition.parameters, token.text);
    if (token.kind != Token::Kind::name || parameter == definition.parameters.end()) {
      expansion.push_back(token);
      continue;
    }
    const Token& before = expansion.back();
    const bool opens_statement = token.starts_line || before.is(";") || before.is("->") || before.is("::") ||
                                 before.is("{") || before.is("}");
    const std::size_t first = expansion.size();
    for (const Token& part : arguments[static_cast<std::size_t>(parameter - definition.parameters.begin())]) {
      expansion.push_back(part);
      expansion.back().starts_line = false;
    }
    expansion[first].starts_line = token.starts_line;
    expansion[first].spaced = token.spaced;
    // A trace shows the statement at its line in the inline, not at the call.
    if (opens_statement) expansion[first].where = token.where;
    if (expansion.size() > most_expanded_tokens) break;
  }
  expansion.push_back({.where = definition.body.back().where});
  return expansion;
}

}  // namespace

bool Parser::at_inline_call() const {
  return in_.at(Token::Kind::name) && in_.peek(1).is("(") && context_.inlines.contains(in_.peek().text);
}

std::vector<std::span<const Token>> Parser::inline_arguments() {
  std::vector<std::span<const Token>> list;
  in_.expect("(");
  if (in_.accept(")")) return list;
  do {
    const std::size_t start = in_.position();
    for (int depth = 0; depth > 0 || !(in_.at(",") || in_.at(")")); in_.take()) {
      if (in_.at_end() || in_.at(";") || in_.at("}")) in_.expected("')'");
      if (in_.at("(") || in_.at("[")) ++depth;
      if (in_.at(")") || in_.at("]")) --depth;
    }
    if (in_.position() == start) in_.expected("an argument");
    list.push_back(in_.since(start));
  } while (in_.accept(","));
  in_.take();
  return list;
}

void Parser::inline_call(syntax::Stmt& stmt, const syntax::Expr* result) {
  const Token& name = in_.take();
  const Inline& definition = context_.inlines.at(name.text);
  const auto given = inline_arguments();
  if (definition.body.empty()) {
    context_.mistakes.note_consequence();
    context_.is_damaged = true;
    stmt.kind = syntax::Stmt::Kind::declaration;
    return;
  }
  if (given.size() != definition.parameters.size())
    in_.fail(name, fmt::format("'{}' takes {} argument(s), not {}", name.text, definition.parameters.size(),
                               given.size()));
  if (std::ranges::find(context_.expanding, name.text) != context_.expanding.end())
    in_.fail(name, fmt::format("the inline '{}' calls itself", name.text), "use a loop, or a process");

  const std::vector<Token> expansion = substitute(definition, given);
  context_.expanded_tokens += expansion.size();
  if (context_.expanded_tokens > most_expanded_tokens)
    throw PastLimit(context_.sources.diagnostic(
        name.where, fmt::format("the inlines expand to more than {} tokens", most_expanded_tokens)));

  context_.expanding.push_back(name.text);
  Parser inner(in_.branch(expansion), context_, Mode::body);
  inner.parameters_ = definition.parameters;
  inner.arguments_ = given;
  inner.result_ = result == nullptr ? result_ : result;
  stmt.kind = syntax::Stmt::Kind::block;
  stmt.is_inline = true;
  stmt.sequences.push_back(inner.outermost_sequence());
  context_.expanding.pop_back();
}

/// A label's value is read as if it stood at the label, so it can name an inline's parameters.
std::vector<syntax::FairLabel> Parser::fair_labels(std::span<const syntax::Name> labels) {
  std::vector<syntax::FairLabel> found;
  for (WantedLabel& wanted : context_.fair_labels) {
    if (std::ranges::count(labels, wanted.name.text, &syntax::Name::text) == 0) continue;
    wanted.is_met = true;
    syntax::FairLabel& label = found.emplace_back(syntax::FairLabel{{wanted.name.text, wanted.name.where}});
    if (wanted.value.empty()) continue;
    const std::vector<Token> tokens =
        substitute({{parameters_.begin(), parameters_.end()}, wanted.value}, arguments_);
    Parser inner(in_.branch(tokens), context_, Mode::body);
    label.value = inner.enclosed_expression("(", ")");
    if (!inner.in_.at_end()) inner.in_.expected("nothing after LABEL(EXPR)");
  }
  return found;
}

}  // namespace trawl::promela
