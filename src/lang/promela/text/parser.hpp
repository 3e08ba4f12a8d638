#pragma once

#include <set>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "base/token_cursor.hpp"
#include "lang/promela/text/syntax.hpp"

// The parser's parts, for the files that implement parse().
namespace trawl::promela {

struct Inline {
  std::vector<std::string_view> parameters;
  std::span<const Token> body;  ///< with its braces; empty if they do not match
};

/// An argument of `--strongly-fair`.
struct WantedLabel {
  Token name;
  std::span<const Token> value;  ///< with its parentheses; empty if there is none
  bool is_met = false;
};

/// What the text so far has declared, where that changes how the rest is read.
struct ParseContext {
  const SourceMap& sources;
  std::vector<Diagnostic>& warnings;
  Mistakes& mistakes;
  bool& is_whole;
  /// Of the current unit; see syntax::Proctype.
  bool is_damaged = false;
  bool has_lost_shape = false;
  std::unordered_set<std::string_view> declared;
  std::unordered_set<std::string_view> typedefs;
  std::unordered_set<std::string_view> proctypes;
  std::unordered_map<std::string_view, Inline> inlines;
  std::vector<std::string_view> expanding;
  std::size_t expanded_tokens = 0;
  std::vector<WantedLabel> fair_labels;
  std::size_t quantified_tokens = 0;
};

[[nodiscard]] const std::unordered_set<std::string_view>& keywords();
[[nodiscard]] bool is_keyword(std::string_view word);
[[nodiscard]] bool is_type_keyword(std::string_view word);

/// Recursive descent over the model's tokens, or over one expansion of an inline.
class Parser {
 public:
  /// Where a line break separates, and which operators there are.
  enum class Mode : std::uint8_t { top_level, body, formula };

  Parser(TokenCursor cursor, ParseContext& context, Mode mode)
      : in_(cursor), context_(context), mode_(mode) {}

  // parse_unit.cpp
  void units(syntax::Tree& tree, std::vector<std::span<const Token>>& formulas);
  /// These two give nothing after a mistake.
  std::optional<syntax::Formula> ltl_block();
  std::optional<syntax::Formula> whole_formula();

  // For parse_infix().
  syntax::Expr operand();
  [[nodiscard]] Binding binding(const Token& token) const;
  syntax::Expr combine(const Token& infix, syntax::Expr left, syntax::Expr right);

 private:
  // parse_unit.cpp
  void unit(syntax::Tree& tree, std::vector<std::span<const Token>>& formulas);
  syntax::Proctype proctype();
  void proctype_head(syntax::Proctype& made);
  syntax::Proctype claim();
  void body(syntax::Proctype& proctype);
  std::optional<syntax::Typedef> type_definition();
  syntax::MtypeNames mtype_names();
  syntax::CDeclaration c_declaration();
  void inline_definition();
  [[nodiscard]] bool at_declaration() const;
  std::vector<syntax::Declaration> declarations();
  syntax::Declaration declarator(const syntax::Type& type);
  syntax::Type type();
  syntax::Name new_name(std::string_view what);

  // parse_statement.cpp
  syntax::Sequence sequence();
  syntax::Sequence braced_sequence();
  bool separators();
  [[nodiscard]] bool at_sequence_end() const;
  [[nodiscard]] bool at_label() const;
  syntax::Stmt step();
  syntax::Stmt sound_step();
  syntax::Stmt statement();
  void keyword_statement(syntax::Stmt& stmt);
  void expression_statement(syntax::Stmt& stmt);
  void warn_of_assigning_guard(std::size_t start, const Token& mark, const syntax::Expr& value);
  void options(syntax::Stmt& stmt, std::string_view closer);
  void for_loop(syntax::Stmt& stmt);
  void select(syntax::Stmt& stmt);
  void print(syntax::Stmt& stmt);

  // parse_recovery.cpp. Each `start` is the position of the statement or unit that is being read.
  /// A body with its braces. It ends where block_extent() says, whatever is inside.
  syntax::Sequence outermost_sequence();
  /// A block, unread. Nothing if its braces do not match.
  std::optional<std::span<const Token>> braced_tokens();
  /// Takes the closer, or notes that it is missing.
  void close_block(const Token& opener, std::string_view closer);
  syntax::Stmt damaged_step(std::size_t start, Diagnostic error);
  void mend_missing_separator(std::size_t start, syntax::Stmt& last);
  void skip_damaged_unit(std::size_t start, Diagnostic error, bool follows_damage);
  /// Passes over the rest of a proctype's head. False, with nothing done, if no body follows.
  bool skip_to_body(std::size_t start, Diagnostic error);
  void skip_to(std::size_t start, std::size_t end);
  void note_syntax_error(std::size_t start, Diagnostic error);
  void note_wrong_nesting(Diagnostic error);
  void lose_shape();
  /// Called for a statement of one word, which may be a misspelt if, fi, do or od.
  void remember_slip(const Token& word);
  [[nodiscard]] bool is_new_word(const Token& token) const;

  // parse_inline.cpp
  [[nodiscard]] bool at_inline_call() const;
  void inline_call(syntax::Stmt& stmt, const syntax::Expr* result);
  std::vector<std::span<const Token>> inline_arguments();
  std::vector<syntax::FairLabel> fair_labels(std::span<const syntax::Name> labels);

  // parse_quantifier.cpp
  [[nodiscard]] bool at_quantifier() const;
  syntax::Expr quantifier();
  /// Its value, if the next token is one.
  std::optional<syntax::Expr> quantified_variable();
  syntax::Expr joined(const Token& connective, std::span<syntax::Expr> instances) const;

  // parse_expression.cpp
  syntax::Expr expression();
  syntax::Expr enclosed_expression(std::string_view opener, std::string_view closer);
  std::vector<syntax::Expr> arguments();
  syntax::Expr primary();
  syntax::Expr parenthesised();
  syntax::Expr literal();
  syntax::Expr run();
  syntax::Expr named();
  syntax::Expr traced_name();
  syntax::Expr reference();
  syntax::Expr selectors(syntax::Expr base);
  syntax::Expr temporal_prefix(std::string_view symbol);
  syntax::Expr pattern_field();
  void message(std::vector<syntax::Expr>& fields, syntax::Expr (Parser::*field)());
  syntax::CText c_text();
  syntax::Expr node(syntax::Expr::Kind kind, const Token& token, std::vector<syntax::Expr> operands) const;

  /// A line break before the next token ends the statement.
  [[nodiscard]] bool at_line_break() const;
  /// The next token is `spelling`, and belongs to the statement so far.
  [[nodiscard]] bool continues_with(std::string_view spelling) const {
    return in_.at(spelling) && !at_line_break();
  }

  TokenCursor in_;
  ParseContext& context_;
  Mode mode_;
  std::size_t open_brackets_ = 0;
  /// In `v = f()`, the `v` that `return` assigns to.
  const syntax::Expr* result_ = nullptr;
  /// In the expansion of an inline.
  std::span<const std::string_view> parameters_;
  std::span<const std::span<const Token>> arguments_;
  /// The variables of the quantifiers around the next token, with their values.
  std::vector<std::pair<std::string_view, std::int32_t>> quantified_;

  // Of the current body, to find the cause when its nesting is wrong.
  std::size_t body_end_ = SIZE_MAX;
  bool has_lost_shape_ = false;
  std::vector<std::string_view> awaited_closers_;
  const Token* slip_ = nullptr;
  const Token* overindented_ = nullptr;  ///< the first opener with an option or closer too far to the left
};

}  // namespace trawl::promela
