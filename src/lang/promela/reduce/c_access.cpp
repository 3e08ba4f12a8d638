// This reads tokens and does not parse C. A snippet is understood only if each of its names is a keyword or
// part of `now.x` or `PName->y`; any other may be a function, a macro or a pointer, and reach anything.
#include "lang/promela/reduce/c_access.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "base/lexer.hpp"
#include "lang/promela/text/c_headers.hpp"

namespace trawl::promela {
namespace {

constexpr auto harmless_words = std::to_array<std::string_view>(
    {"Printf", "break",  "case",  "char",   "continue", "default", "do",    "else",     "for",  "if",   "int",
     "long",   "printf", "short", "signed", "sizeof",   "switch",  "uchar", "unsigned", "void", "while"});

std::vector<Token> tokens_of(std::string_view code) {
  static const LexerRules rules{.symbols = {"->"}, .characters = true};
  return Lexer(code, 0, rules).all();
}

/// By owner and name. Of several locals with one name, C sees the first.
using Variables = std::map<std::pair<Id, std::string_view>, Id>;

std::optional<std::vector<Id>> variables_of(const CSnippet& snippet, const Program& program,
                                            const Variables& known) {
  const std::string code = snippet.precondition + '\n' + snippet.code;
  const std::string locals = snippet.proctype == none ? "" : 'P' + program.proctypes[snippet.proctype].name;
  const std::vector<Token> tokens = tokens_of(code);
  std::vector<Id> named;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.kind == Token::Kind::invalid || token.is("#") || token.is("\\")) return std::nullopt;
    if (token.kind != Token::Kind::name || (i > 0 && tokens[i - 1].is(".")) ||
        std::ranges::count(harmless_words, token.text) > 0)
      continue;
    const bool is_global = token.is("now") && tokens[i + 1].is(".");
    if (!is_global && !(token.is(locals) && tokens[i + 1].is("->"))) return std::nullopt;
    i += 2;
    const auto variable = known.find({is_global ? none : snippet.proctype, tokens[i].text});
    if (variable == known.end()) return std::nullopt;
    named.push_back(variable->second);
  }
  return named;
}

}  // namespace

Words words_of_c(const Program& program) {
  Words words;
  const auto add = [&](std::string_view text) {
    for (const Token& token : tokens_of(text)) words.emplace(token.text);
  };
  for (const auto* const list : {&program.c_declarations, &program.c_snippets}) {
    for (const CSnippet& snippet : *list) {
      add(compilable_c(snippet.code, snippet.place));
      add(snippet.precondition);
    }
  }
  for (const CData& data : program.c_data) {
    add(data.declaration);
    add(data.initial_value);
  }
  if (words.contains("spin_malloc")) add("spin_heap spin_heap_n");
  return words;
}

void find_names_in_c(Program& program) {
  const Words words = words_of_c(program);
  for (Var& var : program.variables) var.named_in_c = words.contains(var.name);
  program.c_reads_pid = words.contains("_pid") || words.contains("_this") || words.contains("spin_cond_wait");
}

std::vector<std::optional<std::vector<Id>>> variables_of_snippets(const Program& program) {
  std::vector<std::optional<std::vector<Id>>> found(program.c_snippets.size());
  if (found.empty()) return found;
  Variables known;
  for (Id id = 0; id < program.variables.size(); ++id)
    known.try_emplace({program.variables[id].owner, program.variables[id].name}, id);
  // Tracked memory is copied around every snippet, and may overlap a variable.
  for (const CData& data : program.c_data)
    for (const Token& token : tokens_of(data.declaration))
      if (!data.tracked_size.empty() && (token.is("now") || known.contains({none, token.text}))) return found;
  for (Id id = 0; id < found.size(); ++id) found[id] = variables_of(program.c_snippets[id], program, known);
  return found;
}

}  // namespace trawl::promela
