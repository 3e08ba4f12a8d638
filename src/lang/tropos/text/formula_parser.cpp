#include "lang/tropos/text/formula_parser.hpp"

#include <fmt/core.h>

#include <array>

namespace trawl::tropos {
namespace {

struct Spelling {
  std::string_view text;
  Formula::Op op;
};

constexpr std::array prefix_operators{
    Spelling{"!", Formula::Op::negation},   Spelling{"X", Formula::Op::next},
    Spelling{"F", Formula::Op::eventually}, Spelling{"G", Formula::Op::always},
    Spelling{"Y", Formula::Op::previous},   Spelling{"O", Formula::Op::once},
    Spelling{"H", Formula::Op::so_far}};
constexpr std::array predicates{
    Spelling{"Fulfilled", Formula::Op::fulfilled}, Spelling{"JustFulfilled", Formula::Op::just_fulfilled},
    Spelling{"JustCreated", Formula::Op::just_created}, Spelling{"Changed", Formula::Op::changed}};
constexpr std::array relations{Spelling{"=", Formula::Op::equal},   Spelling{"!=", Formula::Op::unequal},
                               Spelling{"<", Formula::Op::less},    Spelling{"<=", Formula::Op::at_most},
                               Spelling{">", Formula::Op::greater}, Spelling{">=", Formula::Op::at_least}};

const LexerRules& lexer_rules() {
  static const LexerRules rules{.symbols = {"<->", "->", "<=", ">=", "!=", "..", "==", "&&", "||"},
                                .line_comments = {"--"}};
  return rules;
}

Term truth_term(bool value, Location where) {
  return {.root = Term::Root::literal, .value = value ? 1 : 0, .where = where};
}

}  // namespace

FormulaParser::FormulaParser(const SourceMap& sources, std::uint32_t file)
    : tokens_(Lexer(sources.text(file), file, lexer_rules()).all()), cursor(tokens_, sources) {
  for (const Token& token : tokens_)
    if (token.is("==") || token.is("&&") || token.is("||"))
      cursor.fail(token, fmt::format("there is no operator '{}'", token.text),
                  fmt::format("write '{}'", token.text.front()));
}

bool FormulaParser::at_word(std::string_view keyword, std::size_t ahead) const {
  const Token& token = cursor.peek(ahead);
  return token.kind == Token::Kind::name && is_word(token.text, keyword);
}

bool FormulaParser::accept_word(std::string_view keyword) {
  if (!at_word(keyword)) return false;
  cursor.take();
  return true;
}

void FormulaParser::expect_word(std::string_view keyword) {
  if (!accept_word(keyword)) cursor.expected(fmt::format("'{}'", keyword));
}

Name FormulaParser::name(std::string_view what) {
  const Token& token = cursor.expect(Token::Kind::name, what);
  return {std::string(token.text), token.where};
}

std::int32_t FormulaParser::integer() {
  const bool negative = cursor.accept("-");
  const auto size = static_cast<std::int32_t>(cursor.expect_number(largest_integer));
  return negative ? -size : size;
}

Formula FormulaParser::formula() {
  // An equivalence is associative, so it may group to the right like the others.
  Formula left = implication();
  if (!cursor.at("<->")) return left;
  return to_the_right(std::move(left), Formula::Op::equivalence, &FormulaParser::formula);
}

Formula FormulaParser::to_the_right(Formula left, Formula::Op op, Formula (FormulaParser::*rest)()) {
  const TokenCursor::Nested nested(cursor);
  Formula whole{.op = op, .where = cursor.take().where};
  whole.operands.push_back(std::move(left));
  whole.operands.push_back((this->*rest)());
  return whole;
}

Formula FormulaParser::chain(std::string_view symbol, Formula::Op op, Formula (FormulaParser::*operand)()) {
  Formula first = (this->*operand)();
  if (!cursor.at(symbol)) return first;
  Formula whole{.op = op, .where = first.where};
  whole.operands.push_back(std::move(first));
  while (cursor.accept(symbol)) whole.operands.push_back((this->*operand)());
  return whole;
}

Formula FormulaParser::implication() {
  Formula left = disjunction();
  if (!cursor.at("->")) return left;
  return to_the_right(std::move(left), Formula::Op::implication, &FormulaParser::implication);
}

Formula FormulaParser::disjunction() {
  return chain("|", Formula::Op::disjunction, &FormulaParser::conjunction);
}

Formula FormulaParser::conjunction() {
  return chain("&", Formula::Op::conjunction, &FormulaParser::until_or_since);
}

Formula FormulaParser::until_or_since() {
  Formula left = unary();
  if (!cursor.at("U") && !cursor.at("S")) return left;
  return to_the_right(std::move(left), cursor.at("U") ? Formula::Op::until : Formula::Op::since,
                      &FormulaParser::until_or_since);
}

Formula FormulaParser::binder(Formula::Op op, bool needs_body) {
  Formula whole{.op = op, .where = cursor.previous().where};
  whole.variable = name("a variable");
  cursor.expect(":");
  whole.range_name = name("a class");
  if (!needs_body && !cursor.at("(")) {
    whole.operands.push_back({.terms = {truth_term(true, whole.where)}, .where = whole.where});
    return whole;
  }
  cursor.expect("(");
  whole.operands.push_back(formula());
  cursor.expect(")");
  return whole;
}

Formula FormulaParser::unary() {
  const TokenCursor::Nested nested(cursor);
  for (const auto& [text, op] : prefix_operators) {
    if (!cursor.at(text)) continue;
    Formula whole{.op = op, .where = cursor.take().where};
    whole.operands.push_back(unary());
    return whole;
  }
  if (accept_word("Forall")) return binder(Formula::Op::forall);
  if (accept_word("Exists")) return binder(Formula::Op::exists);
  if (!cursor.accept("(")) return atom();
  Formula inner = formula();
  cursor.expect(")");
  return inner;
}

Formula FormulaParser::atom() {
  Formula whole{.where = cursor.peek().where};
  if (cursor.at(Token::Kind::name) && cursor.peek(1).is("(")) {
    std::vector<std::string_view> known{"Forall", "Exists"};
    for (const auto& [text, op] : predicates) {
      known.push_back(text);
      if (!accept_word(text)) continue;
      whole.op = op;
      cursor.expect("(");
      whole.terms.push_back(term());
      cursor.expect(")");
      return whole;
    }
    const Token& word = cursor.peek();
    cursor.fail(word, fmt::format("'{:.40}' is no operator or predicate", word.text),
                word.text.size() <= 2 ? "the temporal operators are X F G U Y O H S: capitals, each by itself"
                                      : spelling_hint(word.text, known));
  }
  whole.terms.push_back(term());
  for (const auto& [text, op] : relations) {
    if (!cursor.accept(text)) continue;
    whole.op = op;
    whole.terms.push_back(term());
    break;
  }
  return whole;
}

Term FormulaParser::term() {
  Term term{.where = cursor.peek().where};
  if (cursor.at(Token::Kind::number) || cursor.at("-")) {
    term.root = Term::Root::literal;
    term.value = integer();
    term.sort = {.kind = Sort::Kind::integer, .low = term.value, .high = term.value};
  } else if (at_word("true") || at_word("false")) {
    term = truth_term(is_word(cursor.take().text, "true"), term.where);
  } else if (accept_word("none")) {
    term.root = Term::Root::none;
    term.sort.kind = Sort::Kind::none;
  } else if (accept_word("self")) {
    term.root = Term::Root::variable;
  } else {
    term.names.push_back(name("a formula or a term"));
  }
  while (cursor.accept(".")) {
    if (term.names.size() == TokenCursor::deepest_nesting)
      cursor.fail(cursor.peek(), fmt::format("this term has more than {} parts", term.names.size()));
    term.names.push_back(name("an attribute"));
  }
  return term;
}

}  // namespace trawl::tropos
