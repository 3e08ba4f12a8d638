#include "lang/iolts/expression_parser.hpp"

#include <fmt/core.h>

#include <array>

#include "logic/connectives.hpp"

namespace trawl::iolts {
namespace {

using Op = Expression::Op;
using Temporal = logic::Op;

constexpr std::size_t deepest_expression = 2'000;

enum Level {
  implying = 1,
  choosing,
  disjoining,
  conjoining,
  lasting,
  comparing,
  adding,
  multiplying,
  raising
};

struct Infix {
  std::string_view spelling;
  Level level;
  std::optional<Op> op;

  /// Null unless it can join formulas.
  [[nodiscard]] const logic::Connective* connective() const {
    return logic::find_connective(spelling == "R" ? "V" : spelling);
  }
};

constexpr std::array<Infix, 21> infixes{{
    {"->", implying},
    {"<->", implying},
    {"?", choosing, Op::choice},
    {"||", disjoining, Op::either},
    {"&&", conjoining, Op::both},
    {"U", lasting},
    {"W", lasting},
    {"V", lasting},
    {"R", lasting},
    {"<", comparing, Op::less},
    {"<=", comparing, Op::at_most},
    {">", comparing, Op::greater},
    {">=", comparing, Op::at_least},
    {"==", comparing, Op::equal},
    {"=", comparing, Op::equal},
    {"!=", comparing, Op::unequal},
    {"+", adding, Op::add},
    {"-", adding, Op::subtract},
    {"*", multiplying, Op::multiply},
    {"/", multiplying, Op::divide},
    {"^", raising, Op::power},
}};

struct Term {
  enum class Type { amount, condition, formula };
  Type type = Type::amount;
  Expression expression;
  logic::Formula formula;
  const Token* first = nullptr;
  const Token* last = nullptr;
  std::size_t depth = 0;
};

class TermGrammar {
 public:
  /// With `atoms`, terms may ask for the state, and be temporal.
  TermGrammar(TokenCursor& cursor, const Automaton& automaton, Atoms* atoms = nullptr)
      : cursor_(cursor), automaton_(automaton), atoms_(atoms) {}

  Term parse(int loosest = implying) { return parse_infix(cursor_, *this, loosest); }

  Expression typed(Term term, Term::Type wanted) const {
    if (term.type == wanted) return std::move(term.expression);
    constexpr std::array names{"an amount", "a condition", "a temporal formula"};
    cursor_.fail(*term.first,
                 fmt::format("expected {}, but this is {}", names[static_cast<std::size_t>(wanted)],
                             names[static_cast<std::size_t>(term.type)]));
  }

  logic::Formula lifted(Term term) {
    if (term.type == Term::Type::formula) return std::move(term.formula);
    const std::string text = spell({term.first, term.last + 1});
    Expression condition = typed(std::move(term), Term::Type::condition);
    const auto id = static_cast<std::size_t>(std::ranges::find(atoms_->texts, text) - atoms_->texts.begin());
    if (id == atoms_->texts.size()) {
      atoms_->texts.push_back(text);
      atoms_->conditions.push_back(std::move(condition));
    }
    return {.op = Temporal::atom, .atom = static_cast<std::uint32_t>(id)};
  }

  Rational constant(Term term) const {
    const Token& first = *term.first;
    const Expression expression = typed(std::move(term), Term::Type::amount);
    if (!is_constant(expression)) cursor_.fail(first, "expected a constant");
    try {
      return expression.value(0, {});
    } catch (const ArithmeticError& error) {
      cursor_.fail(first, error.what());
    }
  }

  Term operand() {
    const Token& first = cursor_.peek();
    Term term = unspanned_operand();
    term.first = &first;
    term.last = &cursor_.previous();
    return term;
  }

  Binding binding(const Token& token) const {
    const Infix* const infix = find_infix(token);
    if (infix == nullptr) return {};
    const Level level = infix->level;
    return {level, level == implying || level == choosing || level == lasting || level == raising};
  }

  Term combine(const Token& token, Term left, Term right) {
    const Infix& infix = *find_infix(token);
    Term term{.first = left.first, .depth = std::max(left.depth, right.depth) + 1};
    if (term.depth > deepest_expression)
      cursor_.fail(token, fmt::format("the expression is more than {} operators deep", deepest_expression));
    const bool temporal = left.type == Term::Type::formula || right.type == Term::Type::formula;
    auto& operands = term.expression.operands;
    if (infix.connective() != nullptr && (temporal || !infix.op)) {
      term.type = Term::Type::formula;
      term.formula.op = infix.connective()->op;
      term.formula.operands.push_back(lifted(std::move(left)));
      term.formula.operands.push_back(lifted(std::move(right)));
    } else if (infix.op == Op::choice) {
      cursor_.expect(":");
      Term otherwise = parse(choosing);
      term.depth = std::max(term.depth, otherwise.depth + 1);
      term.type = right.type == Term::Type::amount ? Term::Type::amount : Term::Type::condition;
      operands.push_back(typed(std::move(left), Term::Type::condition));
      operands.push_back(typed(std::move(right), term.type));
      operands.push_back(typed(std::move(otherwise), term.type));
    } else if (infix.op == Op::power) {
      const Token& exponent = *right.first;
      operands.push_back(typed(std::move(left), Term::Type::amount));
      term.expression.number = constant(std::move(right));
      if (!term.expression.number.is_integer() || term.expression.number < Rational())
        cursor_.fail(exponent, "an exponent must be a natural number");
    } else {
      const auto operand_type = infix.level < comparing ? Term::Type::condition : Term::Type::amount;
      term.type = infix.level <= comparing ? Term::Type::condition : Term::Type::amount;
      operands.push_back(typed(std::move(left), operand_type));
      operands.push_back(typed(std::move(right), operand_type));
    }
    term.expression.op = infix.op.value_or(Op::number);
    term.last = &cursor_.previous();
    return term;
  }

 private:
  static bool is_constant(const Expression& expression) {
    return expression.op != Op::resource && expression.op != Op::in_state && expression.op != Op::state &&
           std::ranges::all_of(expression.operands, is_constant);
  }

  const Infix* find_infix(const Token& token) const {
    const auto found = std::ranges::find_if(infixes, [&](const Infix& i) { return token.is(i.spelling); });
    return found != infixes.end() && (found->op || atoms_ != nullptr) ? &*found : nullptr;
  }

  Term temporal_prefix(Temporal op, Term inner) {
    Term term{.type = Term::Type::formula, .formula = {.op = op}, .depth = inner.depth + 1};
    term.formula.operands.push_back(lifted(std::move(inner)));
    return term;
  }

  Term applied(Op op, Term::Type type, Term inner) const {
    Term term{.type = type, .expression = {.op = op}, .depth = inner.depth + 1};
    if (op == Op::subtract) term.expression.operands.emplace_back();
    term.expression.operands.push_back(typed(std::move(inner), type));
    return term;
  }

  Term unspanned_operand() {
    if (cursor_.accept("(")) {
      Term inner = parse();
      cursor_.expect(")");
      return inner;
    }
    if (cursor_.accept("+")) return parse(raising);
    if (cursor_.accept("-")) return applied(Op::subtract, Term::Type::amount, parse(raising));
    if (cursor_.accept("!")) {
      Term inner = parse(comparing);
      return inner.type == Term::Type::formula
                 ? temporal_prefix(Temporal::negation, std::move(inner))
                 : applied(Op::negation, Term::Type::condition, std::move(inner));
    }
    if (cursor_.at(Token::Kind::number)) {
      const Token& token = cursor_.take();
      const auto number = Rational::parse(token.text);
      if (!number) cursor_.fail(token, fmt::format("'{}' is no number, or has too many digits", token.text));
      return {.expression = {.number = *number}};
    }
    if (cursor_.at("min") || cursor_.at("max")) return extreme();
    if (cursor_.at("true") || cursor_.at("false"))
      return {Term::Type::condition, {.number = Rational(cursor_.take().is("true") ? 1 : 0)}};
    if (auto named = declared_name()) {
      cursor_.take();
      return std::move(*named);
    }
    if (const logic::Connective* const prefix = logic::find_connective(cursor_.peek().text);
        atoms_ != nullptr && prefix != nullptr && prefix->is_prefix() && prefix->is_temporal()) {
      cursor_.take();
      return temporal_prefix(prefix->op, parse(comparing));
    }
    if (!cursor_.at(Token::Kind::name) || is_reserved(cursor_.peek().text)) cursor_.expected("an expression");
    std::vector<std::string_view> names(automaton_.resources.begin(), automaton_.resources.end());
    if (atoms_ != nullptr)
      names.insert(names.end(), automaton_.state_names.begin(), automaton_.state_names.end());
    cursor_.fail(
        cursor_.peek(),
        fmt::format("'{}' is no resource{}", cursor_.peek().text, atoms_ != nullptr ? " or state" : ""),
        spelling_hint(cursor_.peek().text, names));
  }

  std::optional<Term> declared_name() const {
    const auto index_in = [&](const std::vector<std::string>& names) {
      return static_cast<std::uint32_t>(std::ranges::find(names, cursor_.peek().text) - names.begin());
    };
    if (const std::uint32_t index = index_in(automaton_.resources); index < automaton_.resources.size())
      return Term{.expression = {.op = Op::resource, .index = index}};
    if (atoms_ == nullptr) return {};
    if (const std::uint32_t index = index_in(automaton_.state_names); index < automaton_.state_names.size())
      return Term{Term::Type::condition, {.op = Op::in_state, .index = index}};
    if (cursor_.at("state") && automaton_.state_names.empty()) return Term{.expression = {.op = Op::state}};
    return {};
  }

  Term extreme() {
    Term term{.expression = {.op = cursor_.take().is("min") ? Op::minimum : Op::maximum}};
    cursor_.expect("(");
    do {
      Term argument = parse();
      term.depth = std::max(term.depth, argument.depth + 1);
      term.expression.operands.push_back(typed(std::move(argument), Term::Type::amount));
    } while (cursor_.accept(","));
    cursor_.expect(")");
    return term;
  }

  TokenCursor& cursor_;
  const Automaton& automaton_;
  Atoms* atoms_;
};

}  // namespace

const LexerRules& lexer_rules() {
  static const LexerRules rules{.symbols = {"<->", "->", "<=", ">=", "==", "!=", "&&", "||", "[]", "<>"},
                                .line_comments = {"#"},
                                .block_comments = false,
                                .fractions = true};
  return rules;
}

bool is_reserved(std::string_view name) {
  constexpr std::array<std::string_view, 9> words{"min",  "max",  "true", "false", "when",
                                                  "cost", "gain", "in",   "state"};
  return std::ranges::find(words, name) != words.end();
}

Expression parse_amount(TokenCursor& cursor, const Automaton& automaton) {
  TermGrammar grammar(cursor, automaton);
  return grammar.typed(grammar.parse(), Term::Type::amount);
}

Expression parse_guard(TokenCursor& cursor, const Automaton& automaton) {
  TermGrammar grammar(cursor, automaton);
  return grammar.typed(grammar.parse(), Term::Type::condition);
}

Rational parse_constant(TokenCursor& cursor, const Automaton& automaton) {
  TermGrammar grammar(cursor, automaton);
  return grammar.constant(grammar.parse(adding));
}

AtomId parse_atom(TokenCursor& cursor, const Automaton& automaton, Atoms& atoms) {
  TermGrammar grammar(cursor, automaton, &atoms);
  Term term = grammar.parse();
  if (term.type == Term::Type::formula) cursor.fail(*term.first, "expected a condition on one state");
  return grammar.lifted(std::move(term)).atom;
}

logic::Formula parse_formula(TokenCursor& cursor, const Automaton& automaton, Atoms& atoms) {
  TermGrammar grammar(cursor, automaton, &atoms);
  return grammar.lifted(grammar.parse());
}

}  // namespace trawl::iolts
