#pragma once

#include <deque>
#include <unordered_map>

#include "base/lexer.hpp"
#include "model/specification.hpp"
#include "model/text_index.hpp"

// The parts of index_text(). A token on line 0 is written nowhere, as one that `##` has made.
namespace trawl::promela::index {

using SymbolId = TextIndex::Id;
using ScopeId = TextIndex::Id;
using Kind = TextIndex::Kind;
using Tokens = std::vector<Token>;
inline constexpr TextIndex::Id nothing = TextIndex::nothing;

/// Fills a TextIndex.
class Builder {
 public:
  /// Keywords and macros, and within that the globals.
  static constexpr ScopeId outermost = 0;
  static constexpr ScopeId globals = 1;

  Builder();

  ScopeId new_scope(ScopeId outer);
  /// A second declaration of a name in one scope, as in another branch of an `#if`, is of the same symbol.
  SymbolId declare(const Token& name, Kind kind, ScopeId scope, std::string_view about, Location last = {});
  void mention(const Token& name, TextIndex::Mention meaning);
  [[nodiscard]] SymbolId member(ScopeId scope, std::string_view name) const;
  /// In this scope or an outer one.
  [[nodiscard]] SymbolId find(ScopeId scope, std::string_view name) const;
  [[nodiscard]] std::span<const SymbolId> all_named(std::string_view name) const;

  /// Pays for the handling of so many tokens. False once a text has expanded too far.
  [[nodiscard]] bool afford(std::size_t tokens);
  void renew_budget() { spent_ = 0; }
  /// A token for a name that is written nowhere.
  [[nodiscard]] Token made_name(std::string text);

  [[nodiscard]] TextIndex finish() &&;

  TextIndex text;

 private:
  std::vector<std::unordered_map<std::string_view, SymbolId>> members_;
  std::unordered_map<std::string_view, std::vector<SymbolId>> by_name_;
  std::deque<std::string> made_names_;
  std::size_t spent_ = 0;
};

/// A macro or an inline.
struct Template {
  Tokens parameters;
  Tokens body;
  bool takes_arguments = false;
  bool is_used = false;
  bool is_being_expanded = false;

  /// Declares the parameters, and notes their mentions in the body.
  void index_parameters(Builder& builder, std::string_view owner) const;
  /// The body with the arguments in it. Those that it has no use for follow it, so that their names are seen.
  [[nodiscard]] Tokens with_arguments(Builder& builder, const std::vector<Tokens>& arguments) const;
};

/// Macros and inlines that use each other nest no deeper, which keeps the recursion within its stack.
inline constexpr std::size_t deepest_expansion = 200;

/// Reads the list that the `(` at `at` opens, and moves to its `)`. Nothing if it has none.
[[nodiscard]] std::optional<std::vector<Tokens>> take_arguments(Builder& builder,
                                                                std::span<const Token> tokens,
                                                                std::size_t& at);

struct Expansion {
  Tokens model;
  std::vector<Tokens> unused_macros;  ///< their bodies
};

void declare_keywords(Builder& builder);
/// Each list ends with a token of kind `end`. Every token keeps the place where it is written.
[[nodiscard]] Expansion expand_macros(Builder& builder, const ReadOptions& options);
void resolve_names(Builder& builder, const Expansion& expansion);

}  // namespace trawl::promela::index
