#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "lang/promela/text/brackets.hpp"
#include "lang/promela/text/parser.hpp"
#include "logic/connectives.hpp"

namespace trawl::promela {
namespace {

using Node = syntax::Expr;

constexpr std::uint32_t deepest_expression = 2000;

struct Infix {
  std::string_view written;
  int level;
};

constexpr int arithmetic_level = 5;

/// The levels go on from those of logic::Connective.
constexpr std::array ordinary_infixes = std::to_array<Infix>({
    {"||", 2},
    {"&&", 3},
    {"|", 5},
    {"^", 6},
    {"&", 7},
    {"==", 8},
    {"!=", 8},
    {"<", 9},
    {">", 9},
    {"<=", 9},
    {">=", 9},
    {"<<", 10},
    {">>", 10},
    {"+", 11},
    {"-", 11},
    {"*", 12},
    {"/", 12},
    {"%", 12},
});

/// Promela has three more spellings than our other languages.
const logic::Connective* connective_of(const Token& token) {
  return logic::find_connective(token.is("\\/")    ? "||"
                                : token.is("/\\")  ? "&&"
                                : token.is("next") ? "X"
                                                   : token.text);
}

const logic::Connective* formula_infix(const Token& token) {
  const logic::Connective* const connective = connective_of(token);
  return connective == nullptr || connective->is_prefix() ? nullptr : connective;
}

const Infix* find_infix(std::span<const Infix> table, const Token& token) {
  const auto found = std::ranges::find_if(table, [&](const Infix& infix) { return token.is(infix.written); });
  return found == table.end() ? nullptr : &*found;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// Tells the operator in `X p` from the variable in `X == 1`.
bool opens_formula(const Token& token) {
  if (token.kind == Token::Kind::symbol) return is_one_of(token.text, {"(", "!", "!!", "[]", "<>"});
  return token.kind != Token::Kind::end && formula_infix(token) == nullptr;
}

template <class... Nodes>
std::vector<Node> nodes(Nodes... items) {
  std::vector<Node> list;
  (list.push_back(std::move(items)), ...);
  return list;
}

}  // namespace

bool Parser::at_line_break() const {
  return mode_ == Mode::body && open_brackets_ == 0 && in_.peek().starts_line &&
         can_end_statement(in_.previous());
}

Node Parser::node(Node::Kind kind, const Token& token, std::vector<Node> operands) const {
  Node made{.kind = kind, .where = token.where, .text = token.text, .operands = std::move(operands)};
  for (const Node& part : made.operands) made.depth = std::max(made.depth, part.depth + 1);
  if (made.depth > deepest_expression)
    in_.fail(token, fmt::format("this expression chains more than {} operators", deepest_expression));
  return made;
}

Node Parser::expression() { return parse_infix(in_, *this); }

Binding Parser::binding(const Token& token) const {
  if (at_line_break()) return {};
  if (const Infix* const infix = find_infix(ordinary_infixes, token)) return {infix->level};
  const logic::Connective* const connective = mode_ == Mode::formula ? formula_infix(token) : nullptr;
  return {connective == nullptr ? 0 : connective->level};
}

Node Parser::combine(const Token& infix, Node left, Node right) {
  Node made = node(Node::Kind::binary, infix, nodes(std::move(left), std::move(right)));
  if (const logic::Connective* const connective = formula_infix(infix)) {
    if (const std::string_view symbol = symbol_of(connective->op); symbol != made.text) made.text = symbol;
    if (made.text != "&&" && made.text != "||") made.kind = Node::Kind::temporal;
  }
  return made;
}

Node Parser::operand() {
  if (at_quantifier()) return quantifier();
  if (mode_ == Mode::formula) {
    const logic::Connective* const connective = connective_of(in_.peek());
    if (connective != nullptr && connective->is_prefix() && connective->is_temporal() &&
        (in_.at(Token::Kind::symbol) || opens_formula(in_.peek(1))))
      return temporal_prefix(symbol_of(connective->op));
  }
  const bool doubled = in_.at("!!");
  if (doubled && mode_ != Mode::formula)
    in_.fail(in_.peek(), "'!!' is a sorted send", "to negate twice, write !(!x)");
  if (!doubled && !in_.at("!") && !in_.at("-") && !in_.at("~")) return primary();

  const TokenCursor::Nested nested(in_);
  Token prefix = in_.take();
  prefix.text = prefix.text.substr(0, 1);
  Node made = node(Node::Kind::unary, prefix, nodes(operand()));
  return doubled ? node(Node::Kind::unary, prefix, nodes(std::move(made))) : made;
}

Node Parser::temporal_prefix(std::string_view symbol) {
  const Token& prefix = in_.take();
  Node made = node(Node::Kind::temporal, prefix, nodes(parse_infix(in_, *this, arithmetic_level)));
  made.text = symbol;
  const Node& inner = made.operands.front();
  if (inner.kind == Node::Kind::binary && !inner.parenthesised)
    context_.warnings.push_back(context_.sources.diagnostic(
        prefix.where,
        fmt::format("this is read as {} ({}); SPIN applies '{}' to the first operand alone", symbol,
                    syntax::to_text(inner), prefix.text),
        "add the parentheses"));
  return made;
}

Node Parser::enclosed_expression(std::string_view opener, std::string_view closer) {
  in_.expect(opener);
  ++open_brackets_;
  Node inner = expression();
  --open_brackets_;
  in_.expect(closer);
  return inner;
}

std::vector<Node> Parser::arguments() {
  std::vector<Node> list;
  in_.expect("(");
  ++open_brackets_;
  if (!in_.at(")")) {
    do list.push_back(expression());
    while (in_.accept(","));
  }
  --open_brackets_;
  in_.expect(")");
  return list;
}

Node Parser::primary() {
  const Token& token = in_.peek();
  if (token.is("(")) return parenthesised();
  if (token.kind == Token::Kind::number || token.kind == Token::Kind::character || token.is("skip") ||
      token.is("true") || token.is("false"))
    return literal();
  if (token.kind != Token::Kind::name) {
    const bool stranded =
        token.starts_line && mode_ == Mode::body && find_infix(ordinary_infixes, token) != nullptr;
    in_.expected("an expression",
                 stranded ? "the line before is a whole statement; move the operator to its end" : "");
  }
  if (token.is("run")) return run();
  if (in_.accept("c_expr")) return {.kind = Node::Kind::c_expr, .where = token.where, .c = Box(c_text())};
  if (token.is("timeout") || token.is("np_")) return node(Node::Kind::name, in_.take(), {});
  if (is_one_of(token.text,
                {"len", "empty", "nempty", "full", "nfull", "enabled", "pc_value", "get_priority"})) {
    in_.take();
    return node(Node::Kind::call, token, nodes(enclosed_expression("(", ")")));
  }
  return named();
}

Node Parser::parenthesised() {
  const Token& opener = in_.take();
  ++open_brackets_;
  Node inner = expression();
  const bool parsed_as_implication = inner.kind == Node::Kind::temporal && inner.text == "->" && in_.at(":");
  if (parsed_as_implication || in_.accept("->")) {
    std::vector<Node> parts = parsed_as_implication ? std::move(inner.operands) : nodes(std::move(inner));
    if (!parsed_as_implication) parts.push_back(expression());
    in_.expect(":");
    parts.push_back(expression());
    inner = node(Node::Kind::conditional, opener, std::move(parts));
  }
  --open_brackets_;
  if (in_.at("?")) in_.expected("')'", "a conditional expression is written (a -> b : c)");
  in_.expect(")");
  inner.parenthesised = true;
  return inner;
}

Node Parser::literal() {
  const Token& token = in_.peek();
  Node made = node(Node::Kind::number, token, {});
  if (token.kind == Token::Kind::number) {
    made.value = static_cast<std::int32_t>(in_.expect_number(std::numeric_limits<std::uint32_t>::max()));
    return made;
  }
  in_.take();
  if (token.kind != Token::Kind::character) {
    made.value = token.is("false") ? 0 : 1;
    return made;
  }
  const bool escaped = token.text[1] == '\\';
  if (token.text.size() != (escaped ? 4U : 3U))
    in_.fail(token, "a character constant holds one ASCII character");
  const char letter = token.text[token.text.size() - 2];
  const std::size_t escape = escaped ? std::string_view("nrtf").find(letter) : std::string_view::npos;
  made.value = static_cast<unsigned char>(escape == std::string_view::npos ? letter : "\n\r\t\f"[escape]);
  return made;
}

Node Parser::run() {
  in_.take();
  const Token& name = in_.expect(Token::Kind::name, "a proctype's name");
  Node made = node(Node::Kind::run, name, arguments());
  if (continues_with("priority")) {
    in_.take();
    made.value = static_cast<std::int32_t>(in_.expect_number(255));
  }
  return made;
}

/// `P(pid).variable` as a trace prints it, or `P(pid)@label`.
Node Parser::traced_name() {
  const Token& proctype = in_.take();
  Node pid = enclosed_expression("(", ")");
  if (in_.accept("@"))
    return node(Node::Kind::remote_label, proctype,
                nodes(node(Node::Kind::name, in_.expect(Token::Kind::name, "a label"), {}), std::move(pid)));
  if (!in_.accept(".")) in_.expected("'.' and a variable, or '@' and a label");
  Token name = in_.expect(Token::Kind::name, "a variable");
  // The second variable of this name in the proctype is `name#2`.
  if (in_.at("#") && !in_.peek().spaced && in_.peek(1).kind == Token::Kind::number && !in_.peek(1).spaced) {
    in_.take();
    const std::string_view number = in_.take().text;
    name.text = {name.text.data(), number.data() + number.size()};
  }
  return node(Node::Kind::remote_variable, proctype,
              nodes(selectors(node(Node::Kind::name, name, {})), std::move(pid)));
}

/// A variable, a poll or a remote reference.
Node Parser::named() {
  if (std::optional<Node> value = quantified_variable()) return std::move(*value);
  const Token& name = in_.peek();
  const bool is_traced = mode_ == Mode::formula && in_.peek(1).is("(") &&
                         (name.is("init") || context_.proctypes.contains(name.text));
  const bool is_init = name.is("init") && (in_.peek(1).is("@") || in_.peek(1).is("[") || in_.peek(1).is(":"));
  if (is_keyword(name.text) && !is_init && !is_traced) in_.expected("an expression");
  Node made = is_traced ? traced_name() : selectors(node(Node::Kind::name, in_.take(), {}));

  const bool names_process = made.kind == Node::Kind::name ||
                             (made.kind == Node::Kind::index && made.operands[0].kind == Node::Kind::name);
  const bool names_label = continues_with("@");
  if (names_process &&
      (names_label || (continues_with(":") && (is_init || context_.proctypes.contains(name.text))))) {
    in_.take();
    std::vector<Node> parts = nodes(
        names_label ? node(Node::Kind::name, in_.expect(Token::Kind::name, "a label"), {}) : reference());
    if (made.kind == Node::Kind::index) parts.push_back(std::move(made.operands[1]));
    return node(names_label ? Node::Kind::remote_label : Node::Kind::remote_variable, name, std::move(parts));
  }
  if ((continues_with("?") || continues_with("??")) && in_.peek(1).is("[")) {
    const Token& mark = in_.take();
    std::vector<Node> parts = nodes(std::move(made));
    in_.take();
    ++open_brackets_;
    message(parts, &Parser::pattern_field);
    --open_brackets_;
    in_.expect("]");
    return node(Node::Kind::poll, mark, std::move(parts));
  }
  return made;
}

Node Parser::reference() {
  if (!in_.at(Token::Kind::name) || is_keyword(in_.peek().text)) in_.expected("a variable");
  return selectors(node(Node::Kind::name, in_.take(), {}));
}

Node Parser::selectors(Node base) {
  for (;;) {
    const Location start = base.where;
    if (continues_with("[")) {
      const Token& bracket = in_.peek();
      Node index = enclosed_expression("[", "]");
      base = node(Node::Kind::index, bracket, nodes(std::move(base), std::move(index)));
      base.where = start;
    } else if (continues_with(".")) {
      in_.take();
      base = node(Node::Kind::field, in_.expect(Token::Kind::name, "a field's name"), nodes(std::move(base)));
    } else {
      return base;
    }
  }
}

Node Parser::pattern_field() {
  const TokenCursor::Nested nested(in_);
  const Token& token = in_.peek();
  if (in_.accept("eval")) return node(Node::Kind::call, token, nodes(enclosed_expression("(", ")")));
  if (in_.accept("-")) return node(Node::Kind::unary, token, nodes(pattern_field()));
  if (std::optional<Node> value = quantified_variable()) return std::move(*value);
  if (token.kind == Token::Kind::name && !is_keyword(token.text)) return reference();
  if (token.kind == Token::Kind::symbol) in_.expected("a variable, a constant or eval(...)");
  return primary();
}

/// `a, b, c` or `a(b, c)`.
void Parser::message(std::vector<Node>& fields, Node (Parser::*field)()) {
  const TokenCursor::Nested nested(in_);
  const auto enclosed = [&] {
    in_.take();
    ++open_brackets_;
    message(fields, field);
    --open_brackets_;
    in_.expect(")");
  };
  for (;;) {
    if (field == &Parser::pattern_field && in_.at("(")) {
      enclosed();
    } else {
      fields.push_back((this->*field)());
      if (continues_with("(")) enclosed();
    }
    if (!in_.accept(",")) return;
  }
}

syntax::CText Parser::c_text() {
  const auto inside = [](std::string_view text) { return text.substr(1, text.size() - 2); };
  syntax::CText text;
  if (in_.at(Token::Kind::verbatim) && in_.peek().text.front() == '[')
    text.precondition = inside(in_.take().text);
  const Token& code = in_.expect(Token::Kind::verbatim, "C code in braces");
  text.code = inside(code.text);
  text.where = code.where;
  return text;
}

}  // namespace trawl::promela
