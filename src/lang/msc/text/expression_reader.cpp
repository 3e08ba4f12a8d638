#include "lang/msc/text/expression_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace trawl::msc {
namespace {

/// These keep an evaluation short, and a generated expression within what compilers take.
constexpr std::size_t deepest_expression = 200;
constexpr std::size_t costliest_expression = 100'000;
constexpr std::size_t longest_string = 10'000;

std::vector<Expr> listed(Expr first) {
  std::vector<Expr> list;
  list.push_back(std::move(first));
  return list;
}

}  // namespace

const LexerRules& lexer_rules() {
  static const LexerRules rules{.symbols = {"->", "=>", "&&", "||", "==", "!=", "<=", ">=", "+=", "-="},
                                .fractions = true};
  return rules;
}

Index ExpressionReader::position(const Token& token, const std::vector<std::string_view>& names,
                                 const char* what) const {
  const auto found = std::ranges::find(names, token.text);
  if (found == names.end())
    cursor_.fail(token, fmt::format("'{:.60}' is not {} of {}", token.text, what, chart_.name),
                 spelling_hint(token.text, names));
  return static_cast<Index>(found - names.begin());
}

Type ExpressionReader::type() {
  for (const Type plain : {bool_type, int_type, string_type})
    if (cursor_.accept(chart_.type_name(plain))) return plain;
  // It is no keyword, so a record may have this name.
  if (index_of(chart_.records, "decimal") == none && cursor_.accept("decimal")) return decimal_type;
  return first_record + named(chart_.records, "a type");
}

Time ExpressionReader::duration() {
  const Token& token = cursor_.expect(Token::Kind::number, "a duration");
  std::string text(token.text);
  if (text.back() <= '9' && cursor_.at(Token::Kind::name)) text += cursor_.take().text;
  const std::optional<Time> length = read_duration(text);
  if (!length || *length == 0)
    cursor_.fail(token, "expected a duration above zero and below 292 years",
                 "its unit is ns, us, ms, s, min, h or d");
  return *length;
}

Index ExpressionReader::state() {
  const Index task = cursor_.peek(1).is(".") ? named(chart_.tasks, "a task") : none;
  if (task != none) cursor_.take();
  if (!cursor_.at(Token::Kind::number) && !cursor_.at(Token::Kind::name)) cursor_.expected("a state");
  const Token& token = cursor_.take();
  std::vector<std::string_view> names;
  for (const ChartState& one : chart_.states)
    names.push_back(task == none || one.task == task ? std::string_view(one.name) : "");
  const Index found = position(token, names, "a state");
  if (std::ranges::count(names, token.text) > 1)
    cursor_.fail(token, fmt::format("several tasks have a state {}", token.text),
                 "name the task, as in " + chart_.state_name(found));
  return found;
}

void ExpressionReader::require(const Token& at, const Expr& expr, Type wanted) const {
  if (expr.type != wanted)
    cursor_.fail(at, fmt::format("expected a value of type {}, and this is {}", chart_.type_name(wanted),
                                 chart_.type_name(expr.type)));
}

Expr ExpressionReader::node(const Token& at, Expr made, std::vector<Expr> operands) const {
  for (const Expr& operand : operands) {
    made.depth = std::max(made.depth, operand.depth + 1);
    made.cost += operand.cost;
  }
  if (made.depth > deepest_expression || made.cost > costliest_expression)
    cursor_.fail(at,
                 fmt::format("with its functions, this expression is more than {} deep or {} operations long",
                             deepest_expression, costliest_expression));
  made.operands = std::move(operands);
  return made;
}

Expr ExpressionReader::expression(Type wanted) {
  const Token& first = cursor_.peek();
  const Type outer = std::exchange(expected_, wanted);
  Expr made = widened(first, any_expression(), wanted);
  expected_ = outer;
  require(first, made, wanted);
  return made;
}

Expr ExpressionReader::any_expression() {
  const TokenCursor::Nested nested(cursor_);
  const Token& first = cursor_.peek();
  Expr condition = parse_infix(cursor_, *this);
  if (!cursor_.accept("?")) return condition;
  require(first, condition, bool_type);
  std::vector<Expr> parts = listed(std::move(condition));
  parts.push_back(any_expression());
  cursor_.expect(":");
  const Token& second = cursor_.peek();
  parts.push_back(parts[1].type == int_type ? any_expression() : expression(parts[1].type));
  parts[1] = widened(first, std::move(parts[1]), parts[2].type);
  require(second, parts[2], parts[1].type);
  const Type type = parts[1].type;
  return node(first, {Expr::Kind::choice, type}, std::move(parts));
}

std::vector<Expr> ExpressionReader::arguments(const std::vector<Slot>& slots) {
  std::vector<Expr> values;
  cursor_.expect("(");
  for (const Slot& slot : slots) {
    if (cursor_.at(")")) cursor_.expected(fmt::format("a value for '{}'", slot.name));
    if (!values.empty()) cursor_.expect(",");
    values.push_back(expression(slot.type));
  }
  if (!cursor_.accept(")")) cursor_.expected(fmt::format("')' after {} value(s)", slots.size()));
  return values;
}

Expr ExpressionReader::call(Index index) {
  const Token& token = cursor_.previous();
  const Function& function = chart_.functions[index];
  Expr made{Expr::Kind::call, function.type, index};
  if (function.body) {
    made.depth += function.body->depth;
    made.cost += function.body->cost;
  }
  return node(token, std::move(made), arguments(function.parameters));
}

Binding ExpressionReader::binding(const Token& token) {
  constexpr std::array<std::pair<std::string_view, int>, 13> levels{{{"||", 1},
                                                                     {"&&", 2},
                                                                     {"==", 3},
                                                                     {"!=", 3},
                                                                     {"<", 4},
                                                                     {"<=", 4},
                                                                     {">", 4},
                                                                     {">=", 4},
                                                                     {"+", 5},
                                                                     {"-", 5},
                                                                     {"*", 6},
                                                                     {"/", 6},
                                                                     {"%", 6}}};
  for (const auto& [spelling, level] : levels)
    if (token.is(spelling)) return {level};
  return {};
}

Expr ExpressionReader::arithmetic(const Token& at, const char* op, Expr left, Expr right) const {
  std::vector<Expr> both = listed(std::move(left));
  both.push_back(std::move(right));
  return node(at, {.kind = Expr::Kind::binary, .type = decimal_type, .text = op}, std::move(both));
}

Expr ExpressionReader::widened(const Token& at, Expr expr, Type wanted) const {
  if (wanted != decimal_type || expr.type != int_type) return expr;
  if (expr.kind != Expr::Kind::number) return arithmetic(at, "*", std::move(expr), {.value = decimal_one});
  if (__builtin_mul_overflow(expr.value, decimal_one, &expr.value))
    cursor_.fail(at, "a number here is too large for a decimal");
  expr.type = decimal_type;
  return expr;
}

/// Whole parts and fractions are multiplied apart, so that nothing overflows unless the product does.
Expr ExpressionReader::decimal_product(const Token& at, const Expr& left, const Expr& right) const {
  const auto whole = [&](const Expr& of) { return arithmetic(at, "/", of, {.value = decimal_one}); };
  const auto fraction = [&](const Expr& of) { return arithmetic(at, "%", of, {.value = decimal_one}); };
  return arithmetic(at, "+",
                    arithmetic(at, "+", arithmetic(at, "*", whole(left), right),
                               arithmetic(at, "*", fraction(left), whole(right))),
                    whole(arithmetic(at, "*", fraction(left), fraction(right))));
}

Expr ExpressionReader::combine(const Token& infix, Expr left, Expr right) const {
  const int level = binding(infix).level;
  const bool has_decimal = left.type == decimal_type || right.type == decimal_type;
  const bool scales = infix.is("*") || infix.is("/");
  if (infix.is("/") && right.type == decimal_type)
    cursor_.fail(infix, "a decimal cannot be a divisor", "multiply the other side by it");
  if (infix.is("*") && left.type == decimal_type && right.type == decimal_type)
    return decimal_product(infix, left, right);
  const Type number = has_decimal ? decimal_type : int_type;
  const Type taken = level <= 2 ? bool_type : level == 3 && !has_decimal ? left.type : number;
  for (Expr* const side : {&left, &right}) {
    if (scales && side->type == int_type) continue;
    *side = widened(infix, std::move(*side), taken);
    require(infix, *side, taken);
  }
  std::vector<Expr> both = listed(std::move(left));
  both.push_back(std::move(right));
  return node(
      infix,
      {.kind = Expr::Kind::binary, .type = level <= 4 ? bool_type : number, .text = std::string(infix.text)},
      std::move(both));
}

Expr ExpressionReader::operand() {
  const TokenCursor::Nested nested(cursor_);
  const Token& first = cursor_.peek();
  if (first.is("-") && cursor_.peek(1).kind == Token::Kind::number) {
    cursor_.take();
    return number(true);
  }
  if (cursor_.accept("!") || cursor_.accept("-")) {
    Expr inner = operand();
    require(first, inner, first.is("!") ? bool_type : inner.type == decimal_type ? decimal_type : int_type);
    const Type type = inner.type;
    return node(first, {.kind = Expr::Kind::unary, .type = type, .text = std::string(first.text)},
                listed(std::move(inner)));
  }
  Expr made = primary();
  while (cursor_.accept(".")) {
    if (made.type < first_record)
      cursor_.fail(cursor_.previous(), fmt::format("a {} has no fields", chart_.type_name(made.type)));
    const std::vector<Slot>& fields = chart_.records[made.type - first_record].fields;
    const Index field = named(fields, "a field");
    made = node(first, {Expr::Kind::field, fields[field].type, field, fields[field].offset},
                listed(std::move(made)));
  }
  return made;
}

Expr ExpressionReader::number(bool is_negative) {
  if (cursor_.peek().text.find('.') == std::string_view::npos) {
    const std::uint64_t size = cursor_.expect_number(std::uint64_t{INT64_MAX} + (is_negative ? 1 : 0));
    return {.value = static_cast<std::int64_t>(is_negative ? 0 - size : size)};
  }
  const Token& token = cursor_.take();
  const std::optional<Scaled> value = scale_decimal(token.text, decimal_one);
  if (!value || !value->exact)
    cursor_.fail(token, "a decimal has at most 12 digits before its point, and 6 after it");
  return {.type = decimal_type, .value = is_negative ? -value->value : value->value};
}

Expr ExpressionReader::primary() {
  if (cursor_.accept("(")) {
    Expr inner = any_expression();
    cursor_.expect(")");
    return inner;
  }
  if (cursor_.at(Token::Kind::number)) return number(false);
  if (cursor_.at("true") || cursor_.at("false"))
    return {.type = bool_type, .value = cursor_.take().is("true") ? 1 : 0};
  if (captures != nullptr && cursor_.accept("$")) return capture();
  if (cursor_.at(Token::Kind::name)) return name();
  const Token& token = cursor_.expect(Token::Kind::string, "a value");
  if (token.text.size() > longest_string)
    cursor_.fail(token, fmt::format("this string is over {} bytes long", longest_string));
  return {.kind = Expr::Kind::text, .type = string_type, .text = unquote(token.text)};
}

Expr ExpressionReader::capture() {
  const auto group = static_cast<Index>(cursor_.expect_number(99));
  captures->groups = std::max(captures->groups, group);
  if (expected_ == string_type) return {Expr::Kind::parameter, string_type, 0, 2 * group + 1};
  captures->numeric_groups.push_back(group);
  Expr number{Expr::Kind::parameter, int_type, 0, 2 * group};
  if (expected_ != bool_type || binding(cursor_.peek()).level != 0) return number;
  return {.kind = Expr::Kind::binary, .type = bool_type, .text = "!=", .operands = {number, Expr()}};
}

Expr ExpressionReader::name() {
  const Token& token = cursor_.take();
  const bool is_call = cursor_.at("(");
  if (const Index record = index_of(chart_.records, token.text); is_call && record != none)
    return node(token, {Expr::Kind::construct, first_record + record},
                arguments(chart_.records[record].fields));
  if (const Index index = index_of(parameters, token.text); !is_call && index != none)
    return {Expr::Kind::parameter, parameters[index].type, index, parameters[index].offset};
  if (const auto constant = constants.find(token.text); !is_call && constant != constants.end())
    return constant->second;

  const Index index =
      is_call ? index_of(chart_.functions, token.text) : index_of(chart_.variables, token.text);
  if (index == none && !(is_call && token.is("in"))) {
    std::vector<std::string_view> known;
    for (const ChartVariable& variable : chart_.variables) known.emplace_back(variable.name);
    for (const Function& function : chart_.functions) known.emplace_back(function.name);
    const std::string hint = spelling_hint(token.text, known);
    cursor_.fail(token, fmt::format("'{:.60}' is not declared", token.text),
                 hint.empty() && is_call ? "a function can call only those above it" : hint);
  }
  if (!sees_instance) cursor_.fail(token, "only constants can stand here");
  if (!is_call)
    return {Expr::Kind::variable, chart_.variables[index].type, index, chart_.variables[index].offset};
  if (index != none && chart_.functions[index].type == none) cursor_.fail(token, "an action has no value");
  if (index != none) return call(index);
  cursor_.take();
  Expr test{Expr::Kind::in_state, bool_type, state()};
  cursor_.expect(")");
  return test;
}

}  // namespace trawl::msc
