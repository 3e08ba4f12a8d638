// A preprocessor for the index alone. Unlike the real one, it keeps each token's written place, takes every
// branch of an `#if`, and passes over what it does not understand.

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "base/files.hpp"
#include "base/token_cursor.hpp"
#include "base/unsaved_files.hpp"
#include "lang/promela/index/builder.hpp"
#include "lang/promela/text/tokens.hpp"

namespace trawl::promela::index {
namespace {

namespace fs = std::filesystem;

class MacroExpander {
 public:
  MacroExpander(Builder& builder, const ReadOptions& options) : builder_(builder), options_(options) {}

  Expansion run() {
    for (const std::string& define : options_.defines)
      builder_.declare(builder_.made_name(define.substr(0, define.find_first_of("=( "))), Kind::macro,
                       Builder::outermost, "a macro from the command line");
    const std::string& path = options_.paths.at(0);
    read(builder_.text.files.add(path, read_text_file(path)));
    result_.model.emplace_back();

    for (Template& macro : definitions_) {
      if (macro.is_used) continue;
      Tokens& body = result_.unused_macros.emplace_back();
      expand_call(macro, {}, body);
      body.emplace_back();
    }
    for (const Token& name : tested_names_)
      builder_.mention(name, {.symbol = builder_.member(Builder::outermost, name.text),
                              .scope = Builder::outermost,
                              .wanted = Kind::macro});
    return std::move(result_);
  }

 private:
  void read(std::uint32_t file) {
    const Tokens tokens = Lexer(builder_.text.files.text(file), file, promela_rules()).all();
    if (!builder_.afford(tokens.size())) return;
    open_files_.insert(file);
    if (tokens.size() > 6 && tokens[1].is("ifndef") && tokens[4].is("define") &&
        tokens[2].text == tokens[5].text)
      guarded_files_.insert(file);
    const auto is_directive = [](const Token& token) { return token.starts_line && token.is("#"); };
    for (auto at = tokens.begin(), end = tokens.end() - 1; at != end;) {
      const auto hash = std::find_if(at, end, is_directive);
      expand({at, hash}, result_.model);
      if (hash == end) break;
      Tokens line;
      for (at = hash + 1; at != end && (!at->starts_line || at[-1].is("\\")); ++at)
        if (!at->is("\\")) line.emplace_back(*at).starts_line = false;
      if (!line.empty()) directive(line.front(), std::span(line).subspan(1));
    }
    open_files_.erase(file);
  }

  void directive(const Token& word, std::span<const Token> rest) {
    if (word.is("define")) return define(rest);
    if (word.is("include")) return include(rest);
    if (word.is("else") || word.is("elif")) rebalance_branch();
    if (word.text.starts_with("if")) branch_starts_.push_back(result_.model.size());
    if (word.is("endif") && !branch_starts_.empty()) branch_starts_.pop_back();
    if (!word.text.starts_with("if") && !word.is("elif") && !word.is("undef")) return;
    for (const Token& token : rest)
      if (token.kind == Token::Kind::name && !token.is("defined")) tested_names_.push_back(token);
    if (word.is("undef") && !rest.empty()) defined_.erase(rest.front().text);
  }

  /// Branches that each open or close the same block must not do so twice.
  void rebalance_branch() {
    Tokens& model = result_.model;
    if (branch_starts_.empty() || !builder_.afford(model.size() - branch_starts_.back())) return;
    std::ptrdiff_t opened = 0;
    for (const Token& token : std::span(model).subspan(branch_starts_.back()))
      opened += token.is("{") ? 1 : token.is("}") ? -1 : 0;
    if (opened > 0) {
      model.insert(model.end(), static_cast<std::size_t>(opened), {.kind = Token::Kind::symbol, .text = "}"});
    } else {
      for (std::size_t at = model.size(); opened < 0;)
        if (model[--at].is("}")) {
          model[at].text = ";";
          ++opened;
        }
    }
    branch_starts_.back() = model.size();
  }

  void define(std::span<const Token> line) {
    if (line.empty() || line.front().kind != Token::Kind::name) return;
    const Token& name = line.front();
    builder_.declare(name, Kind::macro, Builder::outermost, "a macro", line.back().where);
    Template& macro = definitions_.emplace_back();
    std::size_t at = 1;
    macro.takes_arguments = line.size() > 1 && line[1].is("(") && !line[1].spaced;
    for (; macro.takes_arguments && at < line.size() && !line[at - 1].is(")"); ++at)
      if (line[at].kind == Token::Kind::name) macro.parameters.push_back(line[at]);
    macro.body.assign(line.begin() + static_cast<std::ptrdiff_t>(at), line.end());
    macro.index_parameters(builder_, name.text);
    defined_[name.text] = &macro;
  }

  void include(std::span<const Token> line) {
    if (line.empty()) return;
    const Token& first = line.front();
    // The name of the file comes from a macro.
    if (first.kind == Token::Kind::name) builder_.text.is_complete = false;
    if (first.kind != Token::Kind::string && !(first.is("<") && line.back().is(">"))) return;
    const std::string written = first.is("<") ? spell(line) : std::string(first.text);
    std::vector<std::string> folders = options_.include_folders;
    if (!first.is("<"))
      folders.insert(folders.begin(), fs::path(builder_.text.files.name(first.where.file)).parent_path());
    for (const std::string& folder : folders) {
      const auto file =
          file_at((fs::path(folder) / written.substr(1, written.size() - 2)).lexically_normal());
      if (!file) continue;
      builder_.text.includes.push_back({first.where, *file});
      if (open_files_.size() == deepest_expansion)
        builder_.text.is_complete = false;
      else if (!open_files_.contains(*file) && !guarded_files_.contains(*file))
        read(*file);
      return;
    }
  }

  std::optional<std::uint32_t> file_at(const std::string& path) {
    if (const auto known = builder_.text.file_named(path)) return known;
    // Reading a pipe or a device might never end.
    if (std::error_code ignored; unsaved_text(path) == nullptr && !fs::is_regular_file(path, ignored))
      return std::nullopt;
    try {
      return builder_.text.files.add(path, read_text_file(path));
    } catch (const InputError&) {
      builder_.text.is_complete = false;
      return std::nullopt;
    }
  }

  void expand(std::span<const Token> tokens, Tokens& out) {
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      const Token& token = tokens[at];
      const auto entry = token.kind == Token::Kind::name ? defined_.find(token.text) : defined_.end();
      if (entry == defined_.end() || entry->second->is_being_expanded ||
          !expand_use(*entry->second, tokens, at, out))
        out.push_back(token);
    }
  }

  bool expand_use(Template& macro, std::span<const Token> tokens, std::size_t& at, Tokens& out) {
    const Token& name = tokens[at];
    if (depth_ == deepest_expansion) {
      builder_.text.is_complete = false;
      return false;
    }
    std::optional<std::vector<Tokens>> arguments(std::in_place);
    if (macro.takes_arguments) {
      std::size_t closer = at + 1;
      if (closer == tokens.size() || !tokens[closer].is("(")) return false;
      arguments = take_arguments(builder_, tokens, closer);
      if (!arguments) return false;
      at = closer;
    }
    builder_.mention(name, {.symbol = builder_.member(Builder::outermost, name.text)});
    const std::size_t first = out.size();
    expand_call(macro, std::move(*arguments), out);
    if (first < out.size()) out[first].starts_line = name.starts_line;
    return true;
  }

  void expand_call(Template& macro, std::vector<Tokens> arguments, Tokens& out) {
    ++depth_;
    for (Tokens& argument : arguments) expand(std::exchange(argument, {}), argument);
    macro.is_used = macro.is_being_expanded = true;
    expand(pasted(macro.with_arguments(builder_, arguments)), out);
    macro.is_being_expanded = false;
    --depth_;
  }

  Tokens pasted(const Tokens& tokens) {
    Tokens made;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      const bool pastes =
          !made.empty() && at + 2 < tokens.size() && tokens[at].is("#") && tokens[at + 1].is("#");
      if (!pastes || !builder_.afford(made.back().text.size() + tokens[at + 2].text.size())) {
        made.push_back(tokens[at]);
        continue;
      }
      at += 2;
      made.back() = builder_.made_name(std::string(made.back().text).append(tokens[at].text));
    }
    return made;
  }

  Builder& builder_;
  const ReadOptions& options_;
  Expansion result_;
  std::deque<Template> definitions_;
  std::unordered_map<std::string_view, Template*> defined_;
  Tokens tested_names_;
  std::vector<std::size_t> branch_starts_;
  std::set<std::uint32_t> open_files_;
  std::set<std::uint32_t> guarded_files_;  ///< they are read once
  std::size_t depth_ = 0;
};

}  // namespace

Expansion expand_macros(Builder& builder, const ReadOptions& options) {
  return MacroExpander(builder, options).run();
}

}  // namespace trawl::promela::index
