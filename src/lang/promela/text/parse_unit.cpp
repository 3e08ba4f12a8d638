#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "lang/promela/text/brackets.hpp"
#include "lang/promela/text/parse.hpp"
#include "lang/promela/text/parser.hpp"
#include "lang/promela/text/preprocess.hpp"
#include "lang/promela/text/written.hpp"

namespace trawl::promela {
namespace {

constexpr std::array<std::string_view, 9> type_keywords = {"bit", "bool",     "byte",  "pid", "short",
                                                           "int", "unsigned", "mtype", "chan"};

std::vector<Token> terminated(std::span<const Token> tokens, Location fallback) {
  std::vector<Token> copy(tokens.begin(), tokens.end());
  copy.push_back({.where = tokens.empty() ? fallback : tokens.back().where});
  return copy;
}

class TreeBuilder {
 public:
  TreeBuilder(const SourceMap& sources, const ReadOptions& options)
      : options_(options), context_{sources, tree_.warnings, tree_.mistakes, tree_.is_whole} {}

  syntax::Tree build(std::span<const Token> tokens) {
    try {
      add_pieces(tokens);
    } catch (const PastLimit& limit) {
      tree_.mistakes.refuse(context_.sources, tree_.warnings, &limit);
    }
    return std::move(tree_);
  }

 private:
  void add_pieces(std::span<const Token> tokens) {
    const auto next_piece = [](std::span<const Token> rest) {
      return rest.first(static_cast<std::size_t>(
          std::find_if(rest.begin(), rest.end() - 1,
                       [](const Token& token) { return token.is(outside_keyword); }) -
          rest.begin()));
    };
    const std::vector<Token> model = terminated(next_piece(tokens), {0, 1, 1});
    tree_.end = model.back().where;

    // Labels are wanted before the model is read, and properties are read after it.
    std::vector<std::pair<const OutsideText*, std::vector<Token>>> properties;
    for (auto rest = tokens.subspan(model.size() - 1); rest.size() > 1;) {
      TokenCursor header(rest, context_.sources);
      const Token& keyword = header.take();
      if (options_.outside.empty()) header.fail(keyword, "this name is reserved");
      const OutsideText& outside = options_.outside[header.expect_number(options_.outside.size() - 1)];
      const auto piece = next_piece(rest.subspan(2));
      if (outside.kind == OutsideText::Kind::fair_label) {
        want_label(piece, keyword);
      } else {
        properties.emplace_back(&outside, terminated(piece, keyword.where));
      }
      rest = rest.subspan(2 + piece.size());
    }
    add_units(model);
    for (const WantedLabel& wanted : context_.fair_labels)
      if (!wanted.is_met && tree_.mistakes.failures() == 0)
        context_.sources.fail(wanted.name.where, fmt::format("the model has no label '{}'", wanted.name.text),
                              fmt::format("put '{}:' in front of the statement", wanted.name.text));
    for (const auto& [outside, piece] : properties) add_outside(*outside, piece);
  }

  Parser parser(const std::vector<Token>& tokens, Parser::Mode mode) {
    return {TokenCursor(tokens, context_.sources), context_, mode};
  }

  void want_label(std::span<const Token> piece, const Token& keyword) {
    if (piece.empty() || piece[0].kind != Token::Kind::name || (piece.size() > 1 && !piece[1].is("(")))
      context_.sources.fail((piece.empty() ? keyword : piece[0]).where, "expected LABEL or LABEL(EXPR)");
    context_.fair_labels.push_back({piece[0], piece.subspan(1)});
  }

  /// Formulas are read last, since they may name proctypes that follow them.
  void add_units(const std::vector<Token>& tokens) {
    std::vector<std::span<const Token>> formulas;
    parser(tokens, Parser::Mode::top_level).units(tree_, formulas);
    for (const std::span<const Token> block : formulas)
      if (auto formula = parser(terminated(block, {}), Parser::Mode::formula).ltl_block())
        tree_.formulas.push_back(std::move(*formula));
  }

  void add_outside(const OutsideText& outside, const std::vector<Token>& tokens) {
    if (outside.kind != OutsideText::Kind::claim) {
      std::optional<syntax::Formula> read = parser(tokens, Parser::Mode::formula).whole_formula();
      if (!read) return;
      syntax::Formula& formula = *read;
      if (outside.kind != OutsideText::Kind::condition && outside.origin.starts_with("<--") &&
          context_.proctypes.contains(outside.name))
        context_.sources.fail(tokens.front().where,
                              fmt::format("'{}:' could name this property or the proctype", outside.name),
                              "choose another name; for a variable of the process, leave out the blank");
      formula.text = on_one_line(outside.text);
      formula.kind = outside.kind;
      formula.name = {outside.name, tokens.front().where};
      formula.from_outside = true;
      tree_.formulas.push_back(std::move(formula));
      return;
    }
    const std::size_t units = tree_.units.size();
    const std::size_t formulas = tree_.formulas.size();
    const std::size_t failures = tree_.mistakes.failures();
    add_units(tokens);
    auto* const claim =
        tree_.units.size() == units + 1 ? std::get_if<syntax::Proctype>(&tree_.units.back()) : nullptr;
    if (claim == nullptr || claim->kind != syntax::Proctype::Kind::never ||
        tree_.formulas.size() != formulas) {
      if (failures == tree_.mistakes.failures())
        tree_.mistakes.note(
            context_.sources.diagnostic(tokens.front().where, "expected one never claim, and nothing else"));
      return;
    }
    claim->name.text = outside.name;
    claim->from_outside = true;
  }

  const ReadOptions& options_;
  syntax::Tree tree_;
  ParseContext context_;
};

}  // namespace

bool is_type_keyword(std::string_view word) {
  return std::ranges::find(type_keywords, word) != type_keywords.end();
}

const std::unordered_set<std::string_view>& keywords() {
  static const std::unordered_set<std::string_view> all = [] {
    std::unordered_set<std::string_view> words = {
        "active",  "assert",       "atomic",     "break",  "c_code",   "c_decl",   "c_expr",
        "c_state", "c_track",      "D_proctype", "do",     "d_step",   "else",     "empty",
        "enabled", "eval",         "false",      "fi",     "for",      "full",     "goto",
        "hidden",  "get_priority", "if",         "init",   "inline",   "len",      "local",
        "ltl",     "nempty",       "never",      "nfull",  "notrace",  "np_",      "od",
        "of",      "pc_value",     "printf",     "printm", "priority", "proctype", "provided",
        "return",  "run",          "select",     "show",   "skip",     "timeout",  "trace",
        "true",    "set_priority", "typedef",    "unless", "xr",       "xs"};
    words.insert(type_keywords.begin(), type_keywords.end());
    return words;
  }();
  return all;
}

bool is_keyword(std::string_view word) { return keywords().contains(word); }

syntax::Tree parse(std::span<const Token> tokens, const SourceMap& sources, const ReadOptions& options) {
  return TreeBuilder(sources, options).build(tokens);
}

void Parser::units(syntax::Tree& tree, std::vector<std::span<const Token>>& formulas) {
  bool follows_damage = false;
  for (separators(); !in_.at_end(); separators()) {
    const std::size_t start = in_.position();
    context_.is_damaged = context_.has_lost_shape = false;
    std::optional<Diagnostic> error = mistake_in([&] { unit(tree, formulas); });
    if (error) skip_damaged_unit(start, std::move(*error), follows_damage);
    follows_damage = context_.is_damaged;
  }
}

void Parser::unit(syntax::Tree& tree, std::vector<std::span<const Token>>& formulas) {
  const bool names_set = in_.peek(1).is(":");
  const Token& after_mtype = in_.peek(names_set ? 3 : 1);
  if (in_.at("active") || in_.at("proctype") || in_.at("D_proctype") || in_.at("init")) {
    tree.units.emplace_back(proctype());
  } else if (in_.at("never") || in_.at("trace") || in_.at("notrace")) {
    tree.units.emplace_back(claim());
  } else if (in_.at("typedef")) {
    if (auto definition = type_definition()) tree.units.emplace_back(std::move(*definition));
  } else if (in_.at("mtype") && (after_mtype.is("=") || after_mtype.is("{"))) {
    tree.units.emplace_back(mtype_names());
  } else if (in_.at("c_decl") || in_.at("c_code") || in_.at("c_state") || in_.at("c_track")) {
    tree.units.emplace_back(c_declaration());
  } else if (in_.at("inline")) {
    inline_definition();
  } else if (in_.at("ltl")) {
    const std::size_t start = in_.position();
    in_.take();
    if (!in_.at("{")) new_name("the formula's name");
    if (braced_tokens()) formulas.push_back(in_.since(start));
  } else if (at_declaration()) {
    std::vector<syntax::Declaration> list = declarations();
    // No separator is needed, but a declaration that stops short in its line is not what was meant.
    const bool starts_next = at_declaration() || (is_keyword(in_.peek().text) && !in_.at("of"));
    if (!in_.peek().starts_line && !starts_next && !in_.at_end() && !separators()) in_.expected("';'");
    for (syntax::Declaration& declaration : list) tree.units.emplace_back(std::move(declaration));
  } else {
    std::vector<std::string_view> known = {"active", "proctype", "typedef", "inline",
                                           "init",   "never",    "hidden",  "ltl"};
    known.insert(known.end(), type_keywords.begin(), type_keywords.end());
    in_.expected("a declaration or a proctype", spelling_hint(in_.peek().text, known));
  }
}

syntax::Name Parser::new_name(std::string_view what) {
  if (in_.at(Token::Kind::name) && is_keyword(in_.peek().text))
    in_.expected(what, fmt::format("'{}' is a keyword of Promela", in_.peek().text));
  const Token& token = in_.expect(Token::Kind::name, what);
  context_.declared.insert(token.text);
  return {token.text, token.where};
}

std::optional<syntax::Formula> Parser::ltl_block() {
  const Location keyword = in_.take().where;
  syntax::Formula formula{.name = {"", keyword}};
  if (!in_.at("{")) formula.name = new_name("the formula's name");
  in_.expect("{");
  const std::size_t start = in_.position();
  std::optional<Diagnostic> error = mistake_in([&] {
    formula.body = expression();
    formula.text = written_formula(context_.sources, keyword).value_or(spell(in_.since(start)));
    while (in_.accept(";")) {
    }
    in_.expect("}");
  });
  if (!error) return formula;
  note_syntax_error(start, std::move(*error));
  return std::nullopt;
}

std::optional<syntax::Formula> Parser::whole_formula() {
  syntax::Formula formula;
  std::optional<Diagnostic> error = mistake_in([&] {
    formula.body = expression();
    if (!in_.at_end()) in_.expected("an operator");
  });
  if (!error) return formula;
  note_syntax_error(0, std::move(*error));
  return std::nullopt;
}

syntax::Proctype Parser::proctype() {
  const std::size_t start = in_.position();
  syntax::Proctype made;
  if (const std::optional<Diagnostic> error = mistake_in([&] { proctype_head(made); })) {
    if (made.name.text.empty() || !skip_to_body(start, *error)) throw InputError(*error);
    made.has_damaged_head = true;
  }
  body(made);
  return made;
}

void Parser::proctype_head(syntax::Proctype& made) {
  const Token& first = in_.peek();
  const syntax::Expr one{.where = first.where, .value = 1};
  if (in_.accept("init")) {
    made = {.kind = syntax::Proctype::Kind::init, .name = {first.text, first.where}, .instances = one};
  } else {
    if (in_.accept("active")) made.instances = in_.at("[") ? enclosed_expression("[", "]") : one;
    made.deterministic = in_.accept("D_proctype");
    if (!made.deterministic) in_.expect("proctype");
    made.name = new_name("the proctype's name");
    context_.proctypes.insert(made.name.text);
    in_.expect("(");
    while (!in_.accept(")")) {
      if (!at_declaration()) in_.expected("a parameter's type, or ')'");
      for (syntax::Declaration& parameter : declarations()) made.parameters.push_back(std::move(parameter));
      if (!separators() && !in_.accept(",") && !in_.at(")")) in_.expected("';' or ')'");
    }
  }
  if (in_.accept("priority")) made.priority = static_cast<std::int32_t>(in_.expect_number(255));
  if (in_.accept("provided")) made.provided = enclosed_expression("(", ")");
}

syntax::Proctype Parser::claim() {
  using Kind = syntax::Proctype::Kind;
  const Token& keyword = in_.take();
  syntax::Proctype made{.kind = keyword.is("never")   ? Kind::never
                                : keyword.is("trace") ? Kind::trace
                                                      : Kind::notrace,
                        .name = {"", keyword.where}};
  if (made.kind == Kind::never && !in_.at("{")) made.name = new_name("the claim's name");
  body(made);
  return made;
}

void Parser::body(syntax::Proctype& proctype) {
  mode_ = Mode::body;
  proctype.body = outermost_sequence();
  proctype.is_damaged = context_.is_damaged;
  proctype.has_lost_shape = context_.has_lost_shape;
  proctype.end = in_.previous().where;
  mode_ = Mode::top_level;
}

std::optional<syntax::Typedef> Parser::type_definition() {
  const std::size_t start = in_.position();
  in_.take();
  syntax::Typedef made{.name = new_name("the structure's name")};
  if (!in_.at("{")) in_.expected("'{'");
  BlockExtent extent = block_extent(in_.tokens(), in_.position(), context_.sources);
  in_.take();
  mode_ = Mode::body;
  if (extent.mistake) context_.mistakes.note(*extent.mistake);
  while (!extent.mistake) {
    const std::size_t field_start = in_.position();
    std::optional<Diagnostic> error = mistake_in([&] {
      if (!at_declaration()) in_.expected("a field's type");
      for (syntax::Declaration& field : declarations()) made.fields.push_back(std::move(field));
      const bool implied = at_line_break() || in_.previous().is("}");
      if (!separators() && !implied && !in_.at("}")) in_.expected("';' or '}'");
    });
    if (error) {
      damaged_step(field_start, std::move(*error));
      separators();
    }
    if (at_sequence_end() || in_.position() >= extent.end) break;
  }
  mode_ = Mode::top_level;
  context_.typedefs.insert(made.name.text);
  if (!extent.mistake && !context_.is_damaged) {
    in_.expect("}");
    return made;
  }
  skip_to(start, extent.end);
  context_.is_whole = false;
  return std::nullopt;
}

syntax::MtypeNames Parser::mtype_names() {
  syntax::MtypeNames made{.set = type().mtype_set};
  in_.accept("=");
  in_.expect("{");
  do {
    made.names.push_back(new_name("a name"));
    while (in_.accept(",")) {
    }
  } while (!in_.accept("}"));
  return made;
}

syntax::CDeclaration Parser::c_declaration() {
  const Token& keyword = in_.take();
  syntax::CDeclaration made{.keyword = keyword.text, .c = {.where = keyword.where}};
  if (keyword.is("c_decl") || keyword.is("c_code")) {
    made.c = c_text();
    return made;
  }
  while (made.arguments.size() < 2 || (made.arguments.size() < 3 && in_.at(Token::Kind::string)))
    made.arguments.push_back(unquote(in_.expect(Token::Kind::string, "a string").text));
  return made;
}

void Parser::inline_definition() {
  in_.take();
  const syntax::Name name = new_name("the inline's name");
  // If the head is damaged, the calls are to be taken for those of a lost name.
  context_.declared.erase(name.text);
  Inline definition;
  in_.expect("(");
  if (!in_.at(")")) {
    do definition.parameters.push_back(new_name("a parameter's name").text);
    while (in_.accept(","));
  }
  in_.expect(")");
  definition.body = braced_tokens().value_or(std::span<const Token>());
  if (!context_.inlines.emplace(name.text, std::move(definition)).second)
    context_.mistakes.note(
        context_.sources.diagnostic(name.where, fmt::format("there is already an inline '{}'", name.text)));
}

bool Parser::at_declaration() const {
  const Token& word = in_.peek();
  if (word.kind != Token::Kind::name) return false;
  return is_type_keyword(word.text) || word.is("hidden") || word.is("show") || word.is("local") ||
         (context_.typedefs.contains(word.text) && in_.peek(1).kind == Token::Kind::name);
}

syntax::Type Parser::type() {
  if (!is_type_keyword(in_.peek().text) && !context_.typedefs.contains(in_.peek().text))
    in_.expected("a type");
  const Token& word = in_.take();
  syntax::Type made{.name = {word.text, word.where}};
  if (word.is("mtype") && in_.accept(":")) made.mtype_set = new_name("the mtype's name").text;
  return made;
}

std::vector<syntax::Declaration> Parser::declarations() {
  const bool hidden = in_.at("hidden");
  if (hidden || in_.at("show") || in_.at("local")) in_.take();
  const syntax::Type shared = type();
  std::vector<syntax::Declaration> list;
  for (;;) {
    list.push_back(declarator(shared));
    list.back().hidden = hidden;
    // A comma before a type separates parameters, and is the caller's.
    if (!in_.at(",") || is_type_keyword(in_.peek(1).text) || context_.typedefs.contains(in_.peek(1).text))
      return list;
    in_.take();
  }
}

syntax::Declaration Parser::declarator(const syntax::Type& shared) {
  const std::size_t start = in_.position();
  syntax::Declaration made{.type = shared, .name = new_name("a variable's name")};
  if (continues_with("[")) made.length = enclosed_expression("[", "]");
  if (continues_with(":")) {
    in_.take();
    made.width = primary();
  }
  if (in_.accept("=")) {
    if (in_.at("[")) {
      made.buffer = {.capacity = enclosed_expression("[", "]")};
      in_.expect("of");
      in_.expect("{");
      do made.buffer->fields.push_back(type());
      while (in_.accept(","));
      in_.expect("}");
    } else if (in_.accept("{")) {
      made.is_list = true;
      ++open_brackets_;
      do made.values.push_back(expression());
      while (in_.accept(","));
      --open_brackets_;
      in_.expect("}");
    } else {
      made.values.push_back(expression());
    }
  }
  made.text = fmt::format("{} {}", shared.name.text, spell(in_.since(start)));
  return made;
}

}  // namespace trawl::promela
