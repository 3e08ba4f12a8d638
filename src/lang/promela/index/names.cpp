// Finds declarations and uses by their tokens alone, so that text with mistakes loses only the names in them.
// The text is walked twice, because a name may be used before its declaration.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "lang/promela/index/builder.hpp"
#include "lang/promela/text/brackets.hpp"
#include "lang/promela/text/parser.hpp"

namespace trawl::promela::index {
namespace {

bool is_word(const Token& token) { return token.kind == Token::Kind::name && !is_keyword(token.text); }

/// A position in tokens that end with one of kind `end`.
struct Walk {
  std::span<const Token> tokens;
  std::size_t at = 0;

  [[nodiscard]] const Token& ahead(std::size_t distance) const {
    return tokens[std::min(at + distance, tokens.size() - 1)];
  }
  [[nodiscard]] const Token& before() const { return at == 0 ? tokens.back() : tokens[at - 1]; }
  [[nodiscard]] bool is_over() const { return at + 1 >= tokens.size(); }
};

class Resolver {
 public:
  explicit Resolver(Builder& builder) : builder_(builder) {}

  void run(const Expansion& expansion) {
    const std::size_t mentions_of_macros = builder_.text.mentions.size();
    walk_all(expansion);
    builder_.text.mentions.resize(mentions_of_macros);
    walk_all(expansion);
    for (const auto& [name, routine] : all_inlines_) routine.index_parameters(builder_, name);
  }

 private:
  /// A proctype, claim, formula or typedef.
  struct Unit {
    ScopeId names = nothing;
    ScopeId labels = nothing;
    Kind kind = Kind::process;
    std::string about_members;
  };

  /// What the tokens so far say about the next name.
  struct Statement {
    SymbolId reference = nothing;     ///< what a `.`, `@` or `:` would select from
    std::vector<SymbolId> suspended;  ///< for each open bracket, the `reference` before it
    std::optional<std::size_t> declaration_depth;
    SymbolId declared_type = nothing;
    bool declares_channels = false;
    bool awaits_declarator = false;
  };

  void walk_all(const Expansion& expansion) {
    builder_.renew_budget();
    blocks_met_ = 0;
    inlines_.clear();
    all_inlines_.clear();
    is_out_of_context_ = false;
    walk_model(expansion.model);
    is_out_of_context_ = true;
    const auto walk_alone = [&](const Tokens& tokens) {
      leave_unit();
      open_block();
      walk(tokens);
    };
    for (const Tokens& body : expansion.unused_macros) walk_alone(body);
    // Later ones first, since they give the earlier ones that they call a context.
    for (auto entry = all_inlines_.rbegin(); entry != all_inlines_.rend(); ++entry)
      if (!entry->second.is_used) walk_alone(terminated(entry->second.with_arguments(builder_, {})));
  }

  static Tokens terminated(Tokens tokens) {
    tokens.emplace_back();
    return tokens;
  }

  void walk_model(const Tokens& tokens) {
    leave_unit();
    for (Walk in{tokens}; !in.is_over(); ++in.at) {
      if (in.at >= unit_end_) leave_unit();
      if (starts_unit(in.tokens, in.at) && !in.ahead(0).is("active"))
        enter_unit(in);
      else
        take(in);
    }
  }

  void walk(const Tokens& tokens) {
    for (Walk in{tokens}; !in.is_over(); ++in.at) take(in);
  }

  void leave_unit() {
    unit_ = nullptr;
    unit_end_ = SIZE_MAX;
    blocks_.clear();
    statement_ = {};
  }

  void enter_unit(Walk& in) {
    leave_unit();
    const Token& keyword = in.ahead(0);
    const bool is_named = is_word(in.ahead(1));
    if (is_named) use(keyword, Builder::outermost);
    const Token& name = in.tokens[in.at += is_named ? 1 : 0];
    Walk body = in;
    do ++body.at;
    while (!body.is_over() && !body.ahead(0).is("{") && !starts_unit(body.tokens, body.at));
    const std::size_t end =
        body.ahead(0).is("{") ? block_extent(in.tokens, body.at, builder_.text.files).end : body.at;
    const Location last = in.tokens[end - 1].where;
    if (keyword.is("inline")) return define_inline(in, body.at, end);

    const bool is_type = keyword.is("typedef");
    const bool is_process = keyword.text.ends_with("proctype") || keyword.is("init");
    const Kind kind = is_type ? Kind::type : is_process ? Kind::process : Kind::property;
    const SymbolId id = builder_.declare(name, kind, kind == Kind::property ? properties_ : Builder::globals,
                                         is_type      ? "a structure"
                                         : is_process ? "a proctype"
                                                      : "a property",
                                         last);
    if (!is_named) builder_.text.symbols[id].is_fixed = true;
    unit_ = &units_[id];
    unit_end_ = end;
    if (unit_->names != nothing) return;
    const ScopeId names = builder_.new_scope(is_type ? nothing : Builder::globals);
    *unit_ = {names, builder_.new_scope(names), kind,
              fmt::format("{} of {}", is_type ? "a field" : "local to each process", name.text)};
  }

  void define_inline(Walk& in, std::size_t body, std::size_t end) {
    const Token& name = in.ahead(0);
    builder_.declare(name, Kind::routine, Builder::globals, "an inline", in.tokens[end - 1].where);
    Template& routine = all_inlines_.emplace_back(name.text, Template()).second;
    std::ranges::copy_if(in.tokens.subspan(in.at + 1, body - in.at - 1),
                         std::back_inserter(routine.parameters), is_word);
    std::ranges::copy(in.tokens.subspan(body, end - body), std::back_inserter(routine.body));
    inlines_[name.text] = &routine;
    in.at = end - 1;
  }

  [[nodiscard]] bool is_in(Kind kind) const { return unit_ != nullptr && unit_->kind == kind; }

  [[nodiscard]] ScopeId scope() const {
    return !blocks_.empty()                         ? blocks_.back()
           : unit_ != nullptr && !is_in(Kind::type) ? unit_->names
                                                    : Builder::globals;
  }

  /// Both walks meet the same blocks in the same order. A unit's outermost block shares the unit's scope.
  void open_block() {
    if ((unit_ != nullptr && blocks_.empty()) || blocks_.size() >= TokenCursor::deepest_nesting)
      return blocks_.push_back(scope());
    if (blocks_met_ == block_scopes_.size()) block_scopes_.push_back(builder_.new_scope(scope()));
    blocks_.push_back(block_scopes_[blocks_met_++]);
  }

  void take(Walk& in) {
    const Token& token = in.ahead(0);
    Statement& now = statement_;
    if (token.starts_line && now.declaration_depth == now.suspended.size() && !now.awaits_declarator &&
        token.kind == Token::Kind::name && can_end_statement(in.before()))
      now.declaration_depth.reset();
    if (token.kind == Token::Kind::name) return take_name(in);

    const bool in_initialiser = now.declaration_depth && now.suspended.size() > *now.declaration_depth;
    if (token.is("(") || token.is("[") || (token.is("{") && (in.before().is("=") || in.before().is("of")))) {
      now.suspended.push_back(token.is("[") ? now.reference : nothing);
      now.reference = nothing;
    } else if ((token.is(")") || token.is("]") || (token.is("}") && in_initialiser)) &&
               !now.suspended.empty()) {
      now.reference = now.suspended.back();
      now.suspended.pop_back();
      if (now.declaration_depth > now.suspended.size()) now.declaration_depth.reset();
    } else if (token.is("{") || token.is("}") || token.is(";") || token.is("::") ||
               (token.is("->") && now.suspended.empty())) {
      now = {};
      if (token.is("{")) open_block();
      if (token.is("}") && blocks_.size() > (unit_ != nullptr ? 1 : 0)) blocks_.pop_back();
    } else if (!token.is(".") && !token.is("@") && !token.is(":")) {
      now.reference = nothing;
      now.awaits_declarator = token.is(",") && now.declaration_depth == now.suspended.size();
    }
  }

  void take_name(Walk& in) {
    const Token& name = in.ahead(0);
    const Token& before = in.before();
    const SymbolId outer = std::exchange(statement_.reference, nothing);
    const bool awaited = std::exchange(statement_.awaits_declarator, false);
    const bool outer_is_process = outer != nothing && builder_.text.symbols[outer].kind == Kind::process;
    const SymbolId known = builder_.find(scope(), name.text);
    const auto is = [&](Kind kind) { return known != nothing && builder_.text.symbols[known].kind == kind; };

    if (before.is(".")) {
      const auto type = types_.find(outer);
      statement_.reference =
          select(name, type == types_.end() ? nothing : units_[type->second].names, Kind::field);
    } else if (before.is("@")) {
      select(name, outer_is_process ? units_[outer].labels : nothing, Kind::label);
    } else if (before.is(":") && outer_is_process) {
      statement_.reference = select(name, units_[outer].names, std::nullopt);
    } else if (before.is("goto")) {
      select(name, labels(), Kind::label);
    } else if (name.is("c_code") || name.is("c_expr") || name.is("c_decl")) {
      pass_c_text(in);
    } else if (is_type_keyword(name.text) || is(Kind::type)) {
      take_type(in, is(Kind::type) ? known : nothing);
    } else if (!is_word(name) || is_operator_word(in)) {
      statement_.reference = use(name, name.is("init") ? Builder::globals : Builder::outermost);
    } else if (awaited) {
      declare_variable(name);
    } else if ((before.is("forall") || before.is("exists")) && in.ahead(1).is("in")) {
      builder_.declare(name, Kind::constant, scope(), "the variable of a quantifier");
    } else if (in.ahead(1).is(":") && statement_.suspended.empty() && !is(Kind::process) &&
               !before.is("..") && labels() != nothing) {
      builder_.declare(name, Kind::label, labels(), "a label");
    } else {
      statement_.reference =
          use(name, scope(), before.is("run") ? std::optional(Kind::process) : std::nullopt);
      if (is(Kind::routine) && in.ahead(1).is("(")) call_inline(in);
    }
  }

  /// `in`, `U` and the like, which may also be the names of variables.
  [[nodiscard]] bool is_operator_word(const Walk& in) const {
    const Token& word = in.ahead(0);
    const Token& next = in.ahead(1);
    if (!is_reserved_in_formulas(word)) return false;
    const bool follows_operand = can_end_statement(in.before()) && !is_reserved_in_formulas(in.before());
    if (!is_in(Kind::property))
      return word.is("in") && follows_operand && !statement_.suspended.empty() &&
             !statement_.declaration_depth;
    const bool starts_operand = (is_word(next) && !is_reserved_in_formulas(next)) || next.is("(") ||
                                next.is("!") || next.is("[]") || next.is("<>");
    return (follows_operand && !word.starts_line) || (starts_operand && !next.starts_line);
  }

  [[nodiscard]] bool is_reserved_in_formulas(const Token& word) const {
    const SymbolId id = builder_.member(Builder::outermost, word.text);
    return id != nothing && builder_.text.symbols[id].kind == Kind::keyword && is_word(word) &&
           !word.text.starts_with('_');
  }

  ScopeId labels() { return unit_ != nullptr ? unit_->labels : blocks_.empty() ? nothing : blocks_.front(); }

  SymbolId use(const Token& name, ScopeId from, std::optional<Kind> wanted = std::nullopt) {
    const SymbolId found = builder_.find(from, name.text);
    if (found == nothing && is_out_of_context_) return guess(name, from, wanted);
    builder_.mention(name, {.symbol = found, .scope = from, .wanted = wanted});
    return found;
  }

  SymbolId select(const Token& name, ScopeId from, std::optional<Kind> wanted) {
    const SymbolId found = builder_.member(from, name.text);
    if (found == nothing) return guess(name, from, wanted);
    builder_.mention(name, {.symbol = found, .scope = from, .wanted = wanted});
    return found;
  }

  /// Where the context does not tell, a name means the only symbol that it can mean.
  SymbolId guess(const Token& name, ScopeId from, std::optional<Kind> wanted) {
    std::vector<SymbolId> candidates;
    for (const SymbolId id : builder_.all_named(name.text)) {
      const Kind kind = builder_.text.symbols[id].kind;
      if (wanted ? kind == *wanted : kind == Kind::variable || kind == Kind::channel)
        candidates.push_back(id);
      if (candidates.size() > 1) break;
    }
    const SymbolId found = candidates.size() == 1 ? candidates.front() : nothing;
    builder_.mention(
        name, {.symbol = found, .scope = from, .wanted = wanted, .is_doubtful = candidates.size() > 1});
    return found;
  }

  void take_type(Walk& in, SymbolId structure) {
    const Token& word = in.ahead(0);
    use(word, Builder::globals);
    if (word.is("mtype")) {
      const bool names_set = in.ahead(1).is(":") && is_word(in.ahead(2));
      if (names_set) in.at += 2;
      const bool lists_names = in.ahead(in.ahead(1).is("=") ? 2 : 1).is("{");
      if (names_set && lists_names)
        builder_.declare(in.ahead(0), Kind::type, mtype_sets_, "a set of mtype names");
      if (names_set && !lists_names) select(in.ahead(0), mtype_sets_, Kind::type);
      if (lists_names) return take_mtype_names(in);
    }
    if (!is_word(in.ahead(1))) return;
    statement_.declaration_depth = statement_.suspended.size();
    statement_.declared_type = structure;
    statement_.declares_channels = word.is("chan");
    statement_.awaits_declarator = true;
  }

  void take_mtype_names(Walk& in) {
    in.at += in.ahead(1).is("=") ? 2 : 1;
    for (; is_word(in.ahead(1)) || in.ahead(1).is(","); ++in.at)
      if (is_word(in.ahead(1)))
        builder_.declare(in.ahead(1), Kind::constant, Builder::globals, "an mtype name");
    if (in.ahead(1).is("}")) ++in.at;
  }

  void declare_variable(const Token& name) {
    const Kind kind = is_in(Kind::type)              ? Kind::field
                      : statement_.declares_channels ? Kind::channel
                                                     : Kind::variable;
    const std::string_view about = unit_ != nullptr  ? std::string_view(unit_->about_members)
                                   : blocks_.empty() ? "global"
                                                     : "local";
    const SymbolId id = builder_.declare(name, kind, is_in(Kind::type) ? unit_->names : scope(), about);
    if (statement_.declared_type != nothing) types_[id] = statement_.declared_type;
  }

  void call_inline(Walk& in) {
    const auto entry = inlines_.find(in.ahead(0).text);
    if (entry == inlines_.end() || entry->second->is_being_expanded) return;
    if (depth_ == deepest_expansion) {
      builder_.text.is_complete = false;
      return;
    }
    std::size_t closer = in.at + 1;
    const auto arguments = take_arguments(builder_, in.tokens, closer);
    if (!arguments) return;
    in.at = closer;
    Template& routine = *entry->second;
    const std::vector<ScopeId> outer_blocks = blocks_;
    routine.is_used = routine.is_being_expanded = true;
    ++depth_;
    if (builder_.afford(blocks_.size())) walk(terminated(routine.with_arguments(builder_, *arguments)));
    --depth_;
    routine.is_being_expanded = false;
    blocks_ = outer_blocks;
    statement_ = {};
  }

  /// C is not ours to read, and any name in it may be one of the model's.
  void pass_c_text(Walk& in) {
    use(in.ahead(0), Builder::outermost);
    if (!in.ahead(1).is("[") && !in.ahead(1).is("{")) return;
    for (std::size_t depth = 0; !in.is_over();) {
      const Token& token = in.tokens[++in.at];
      if (token.kind == Token::Kind::name) builder_.mention(token, {.is_doubtful = true});
      if (token.is("{")) ++depth;
      if (token.is("}") && depth-- <= 1) return;
    }
  }

  Builder& builder_;
  const ScopeId properties_ = builder_.new_scope(nothing);
  const ScopeId mtype_sets_ = builder_.new_scope(nothing);
  std::map<SymbolId, Unit> units_;
  std::unordered_map<SymbolId, SymbolId> types_;  ///< of the variables and fields that are structures
  std::vector<ScopeId> block_scopes_;
  std::size_t blocks_met_ = 0;
  std::deque<std::pair<std::string_view, Template>> all_inlines_;
  std::unordered_map<std::string_view, Template*> inlines_;

  Unit* unit_ = nullptr;
  std::size_t unit_end_ = SIZE_MAX;
  std::vector<ScopeId> blocks_;
  Statement statement_;
  std::size_t depth_ = 0;
  bool is_out_of_context_ = false;  ///< this is the body of a macro or inline that nothing uses
};

}  // namespace

void resolve_names(Builder& builder, const Expansion& expansion) { Resolver(builder).run(expansion); }

}  // namespace trawl::promela::index
