#include "lang/promela/index/builder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lang/promela/index/index.hpp"

namespace trawl::promela {
namespace index {
namespace {

/// A model of 2,000 lines has about a fiftieth of this, and the user is waiting for the answer.
constexpr std::size_t most_tokens = 2'000'000;

}  // namespace

Builder::Builder() { new_scope(new_scope(nothing)); }

ScopeId Builder::new_scope(ScopeId outer) {
  text.scopes.push_back({outer});
  members_.emplace_back();
  return static_cast<ScopeId>(members_.size() - 1);
}

SymbolId Builder::declare(const Token& name, Kind kind, ScopeId scope, std::string_view about,
                          Location last) {
  const auto [entry, is_new] = members_[scope].emplace(name.text, static_cast<SymbolId>(text.symbols.size()));
  const SymbolId id = entry->second;
  if (is_new) {
    text.symbols.push_back({std::string(name.text), kind, scope, id, std::string(about)});
    text.scopes[scope].members.push_back(id);
    by_name_[name.text].push_back(id);
  }
  mention(name, {.symbol = id, .declares = true, .last = last});
  return id;
}

void Builder::mention(const Token& name, TextIndex::Mention meaning) {
  if (name.where.line == 0) {
    if (meaning.symbol != nothing) text.symbols[meaning.symbol].is_fixed = true;
    return;
  }
  meaning.where = name.where;
  meaning.name = name.text;
  text.mentions.push_back(meaning);
}

SymbolId Builder::member(ScopeId scope, std::string_view name) const {
  if (scope == nothing) return nothing;
  const auto entry = members_[scope].find(name);
  return entry == members_[scope].end() ? nothing : entry->second;
}

SymbolId Builder::find(ScopeId scope, std::string_view name) const {
  for (; scope != nothing; scope = text.scopes[scope].outer)
    if (const SymbolId found = member(scope, name); found != nothing) return found;
  return nothing;
}

std::span<const SymbolId> Builder::all_named(std::string_view name) const {
  const auto entry = by_name_.find(name);
  return entry == by_name_.end() ? std::span<const SymbolId>() : entry->second;
}

bool Builder::afford(std::size_t tokens) {
  spent_ += tokens;
  if (spent_ > most_tokens) text.is_complete = false;
  return spent_ <= most_tokens;
}

Token Builder::made_name(std::string name) {
  return {.kind = Token::Kind::name, .text = made_names_.emplace_back(std::move(name))};
}

TextIndex Builder::finish() && {
  using Mention = TextIndex::Mention;
  // The meanings that say most come first at each place.
  const auto key = [](const Mention& mention) {
    return std::tuple(mention.where.file, mention.where.line, mention.where.column, mention.symbol,
                      !mention.declares, !mention.is_doubtful);
  };
  std::ranges::stable_sort(text.mentions, {}, key);
  const auto is_repeat = [&](const Mention& a, const Mention& b) { return key(a) == key(b); };
  text.mentions.erase(std::unique(text.mentions.begin(), text.mentions.end(), is_repeat),
                      text.mentions.end());

  // Union-find, with the lowest symbol as the root.
  const auto root = [&](SymbolId id) {
    while (text.symbols[id].group != id)
      id = text.symbols[id].group = text.symbols[text.symbols[id].group].group;
    return id;
  };
  const auto unite = [&](SymbolId a, SymbolId b) {
    const SymbolId first = root(a);
    const SymbolId second = root(b);
    text.symbols[std::max(first, second)].group = std::min(first, second);
  };
  for (std::size_t i = 1; i < text.mentions.size(); ++i) {
    const Mention& mention = text.mentions[i];
    const Mention& before = text.mentions[i - 1];
    if (mention.symbol != nothing && TextIndex::order_of(mention.where) == TextIndex::order_of(before.where))
      unite(mention.symbol, before.symbol);
  }
  // What is a macro in one branch of an `#if` may be a variable in another.
  for (const SymbolId macro : text.scopes[outermost].members)
    if (const SymbolId global = member(globals, text.symbols[macro].name);
        global != nothing && text.symbols[macro].kind == Kind::macro)
      unite(macro, global);
  for (SymbolId id = 0; id < text.symbols.size(); ++id) text.symbols[id].group = root(id);
  return std::move(text);
}

void Template::index_parameters(Builder& builder, std::string_view owner) const {
  if (parameters.empty()) return;
  const ScopeId scope = builder.new_scope(Builder::globals);
  for (const Token& parameter : parameters)
    builder.declare(parameter, Kind::parameter, scope, fmt::format("a parameter of {}", owner));
  // The other names may be parameters that are half typed.
  for (const Token& token : body)
    if (token.kind == Token::Kind::name)
      builder.mention(
          token, {.symbol = builder.member(scope, token.text), .scope = scope, .wanted = Kind::parameter});
}

Tokens Template::with_arguments(Builder& builder, const std::vector<Tokens>& arguments) const {
  Tokens made;
  std::vector<bool> is_placed(arguments.size());
  for (const Token& token : body) {
    if (!builder.afford(1 + parameters.size() / 8)) return {};
    const auto index = static_cast<std::size_t>(std::ranges::find(parameters, token.text, &Token::text) -
                                                parameters.begin());
    if (index == parameters.size()) {
      made.push_back(token);
    } else if (index >= arguments.size()) {
      made.push_back({.kind = Token::Kind::number, .starts_line = token.starts_line, .text = "0"});
    } else if (!arguments[index].empty() && builder.afford(arguments[index].size())) {
      is_placed[index] = true;
      const std::size_t first = made.size();
      made.insert(made.end(), arguments[index].begin(), arguments[index].end());
      made[first].starts_line = token.starts_line;
    }
  }
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (is_placed[index] || arguments[index].empty()) continue;
    made.push_back({.kind = Token::Kind::symbol, .text = "("});
    made.insert(made.end(), arguments[index].begin(), arguments[index].end());
    made.push_back({.kind = Token::Kind::symbol, .text = ")"});
  }
  return made;
}

std::optional<std::vector<Tokens>> take_arguments(Builder& builder, std::span<const Token> tokens,
                                                  std::size_t& at) {
  std::vector<Tokens> arguments(1);
  std::size_t depth = 0;
  for (std::size_t next = at + 1; next < tokens.size() && builder.afford(1); ++next) {
    const Token& token = tokens[next];
    if (token.is("(")) ++depth;
    if (token.is(")") && depth-- == 0) {
      at = next;
      return arguments;
    }
    if (token.is(",") && depth == 0)
      arguments.emplace_back();
    else
      arguments.back().push_back(token);
  }
  return std::nullopt;
}

}  // namespace index

TextIndex index_text(const ReadOptions& options) {
  index::Builder builder;
  index::declare_keywords(builder);
  index::resolve_names(builder, index::expand_macros(builder, options));
  return std::move(builder).finish();
}

}  // namespace trawl::promela
