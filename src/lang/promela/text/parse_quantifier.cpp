// `forall i in 0..N-1: BODY` is read as the conjunction of its instances, and `exists` as their disjunction.
// The body is parsed once for each value, so nothing after the parser knows of quantifiers.

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "lang/promela/text/parser.hpp"

namespace trawl::promela {
namespace {

/// Quantifiers inside each other multiply.
constexpr std::size_t most_quantified_tokens = 2'000'000;

std::int64_t bound_of_range(const syntax::Expr& expr, const SourceMap& sources) {
  using Kind = syntax::Expr::Kind;
  if (expr.kind == Kind::number) return expr.value;
  if (expr.kind == Kind::unary && expr.text == "-") return -bound_of_range(expr.operands[0], sources);
  if (expr.kind != Kind::binary || expr.text.size() != 1 ||
      std::string_view("+-*/%").find(expr.text) == std::string_view::npos)
    sources.fail(
        expr.where, fmt::format("'{}' is no constant, as a range needs", syntax::to_text(expr)),
        "a range may have numbers, macros and + - * / %; in an included file, put blanks around '..'");
  const std::int64_t left = bound_of_range(expr.operands[0], sources);
  const std::int64_t right = bound_of_range(expr.operands[1], sources);
  if ((expr.text == "/" || expr.text == "%") && right == 0) sources.fail(expr.where, "this divides by zero");
  const std::int64_t value = expr.text == "+"   ? left + right
                             : expr.text == "-" ? left - right
                             : expr.text == "*" ? left * right
                             : expr.text == "/" ? left / right
                                                : left % right;
  if (std::abs(value) > std::numeric_limits<std::int32_t>::max())
    sources.fail(expr.where, "this does not fit an int");
  return value;
}

}  // namespace

bool Parser::at_quantifier() const {
  return (in_.at("forall") || in_.at("exists")) && in_.peek(1).kind == Token::Kind::name &&
         !in_.peek(1).starts_line && in_.peek(2).is("in");
}

std::optional<syntax::Expr> Parser::quantified_variable() {
  const auto bound = std::find_if(quantified_.rbegin(), quantified_.rend(),
                                  [this](const auto& entry) { return in_.at(entry.first); });
  if (bound == quantified_.rend()) return std::nullopt;
  return syntax::Expr{.where = in_.take().where, .value = bound->second};
}

syntax::Expr Parser::joined(const Token& connective, std::span<syntax::Expr> instances) const {
  if (instances.size() == 1) return std::move(instances.front());
  // A balanced tree stays shallow however long the range is.
  std::vector<syntax::Expr> halves;
  halves.push_back(joined(connective, instances.first(instances.size() / 2)));
  halves.push_back(joined(connective, instances.subspan(instances.size() / 2)));
  syntax::Expr made = node(syntax::Expr::Kind::binary, connective, std::move(halves));
  made.parenthesised = true;
  return made;
}

syntax::Expr Parser::quantifier() {
  const Token& keyword = in_.take();
  const syntax::Name variable = new_name("a variable's name");
  in_.expect("in");
  const std::int64_t low = bound_of_range(expression(), context_.sources);
  in_.expect("..");
  const std::int64_t high = bound_of_range(expression(), context_.sources);
  in_.expect(":");

  const TokenCursor body = in_;
  std::vector<syntax::Expr> instances;
  // Even for an empty range the body is read, to find its end.
  for (std::int64_t value = low; value <= std::max(low, high); ++value) {
    in_ = body;
    quantified_.emplace_back(variable.text, static_cast<std::int32_t>(value));
    try {
      instances.push_back(expression());
    } catch (const InputError&) {
      // The parser goes on after a mistake, and must not take the name for this variable there.
      quantified_.pop_back();
      throw;
    }
    quantified_.pop_back();
    instances.back().parenthesised = true;
    context_.quantified_tokens += in_.position() - body.position();
    if (context_.quantified_tokens > most_quantified_tokens)
      in_.fail(keyword, fmt::format("the quantifiers expand to more than {} tokens", most_quantified_tokens));
  }
  const bool is_universal = keyword.is("forall");
  if (high < low) {
    // An inner range, as in `j in i+1..N-1`, is meant to run out.
    if (quantified_.empty())
      context_.warnings.push_back(context_.sources.diagnostic(
          keyword.where,
          fmt::format("the range {}..{} is empty, so this is always {}", low, high, is_universal)));
    return {.where = keyword.where, .value = is_universal ? 1 : 0};
  }
  // The result must be 0 or 1, whatever the body's value is.
  if (instances.size() == 1) instances.push_back(syntax::Expr(instances.front()));
  Token connective = keyword;
  connective.text = is_universal ? "&&" : "||";
  return joined(connective, instances);
}

}  // namespace trawl::promela
