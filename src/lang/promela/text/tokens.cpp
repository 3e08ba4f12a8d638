#include "lang/promela/text/tokens.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "lang/promela/text/line_marker.hpp"
#include "lang/promela/text/preprocess.hpp"

namespace trawl::promela {
namespace {

bool opens_c_text(const Token& token) {
  return token.is("c_code") || token.is("c_expr") || token.is("c_decl");
}

/// Gives the tokens of one preprocessed line the columns that they have in the written one. The ends of the
/// lines are matched first; what is left between them came from macros.
void align_line(std::span<Token> expanded, std::span<const Token> written) {
  constexpr std::size_t search_distance = 24;
  while (!expanded.empty() && !written.empty() && expanded.front().text == written.front().text) {
    expanded.front().where = written.front().where;
    expanded = expanded.subspan(1);
    written = written.subspan(1);
  }
  while (!expanded.empty() && written.size() > 1 && expanded.back().text == written.back().text) {
    expanded.back().where = written.back().where;
    expanded = expanded.first(expanded.size() - 1);
    written = written.first(written.size() - 1);
  }
  if (written.empty()) return;
  Location macro = written.front().where;
  for (Token& token : expanded) {
    token.where = macro;
    if (token.kind == Token::Kind::symbol) continue;
    const auto nearby = written.first(std::min(written.size(), search_distance));
    const auto same = std::ranges::find(nearby, token.text, &Token::text);
    if (same == nearby.end()) continue;
    token.where = same->where;
    written = written.subspan(static_cast<std::size_t>(same - nearby.begin()));
  }
}

void align_columns(std::span<Token> tokens, const SourceMap& sources) {
  std::map<std::uint32_t, std::vector<Token>> written;
  while (!tokens.empty()) {
    const Location start = tokens.front().where;
    const auto end = std::ranges::find_if(tokens, [&](const Token& token) {
      return token.where.file != start.file || token.where.line != start.line;
    });
    const auto length = static_cast<std::size_t>(end - tokens.begin());
    auto [file, is_new] = written.try_emplace(start.file);
    if (is_new) file->second = Lexer(sources.text(start.file), start.file, promela_rules()).all();
    const auto [first, last] =
        std::equal_range(file->second.begin(), file->second.end() - 1, tokens.front(),
                         [](const Token& a, const Token& b) { return a.where.line < b.where.line; });
    const std::size_t ours = tokens.front().is(outside_keyword) ? std::min<std::size_t>(2, length) : 0;
    align_line(tokens.subspan(ours, length - ours), {first, last});
    tokens = tokens.subspan(length);
  }
}

}  // namespace

const LexerRules& promela_rules() {
  static const LexerRules rules{.symbols = {"<->", "->", "::", "..", "==", "!=", "<=", ">=", "<<",  ">>",
                                            "&&",  "||", "++", "--", "!!", "??", "[]", "<>", "/\\", "\\/"},
                                .characters = true};
  return rules;
}

std::vector<Token> tokenize(std::string_view prepared, SourceMap& sources) {
  std::map<std::string, std::uint32_t> files;
  for (std::uint32_t file = 0; file < sources.size(); ++file) files.emplace(sources.name(file), file);

  Lexer lexer(prepared, 0, promela_rules());
  std::vector<Token> tokens;
  bool c_text_follows = false;
  for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next()) {
    if (token.is("#") && token.where.column == 1) {
      if (const auto marker = parse_line_marker(lexer.rest_of_line())) {
        const auto [file, is_new] = files.emplace(marker->file, sources.size());
        if (is_new) sources.add(marker->file, "");
        lexer.renumber(file->second, marker->line);
        continue;
      }
    }
    // SPIN passes over the `*/` that is left when one comment is put around another.
    if (token.is("/") && !token.spaced && !tokens.empty() && tokens.back().is("*")) {
      tokens.pop_back();
      continue;
    }
    if (c_text_follows && token.is("[")) {
      token = lexer.bracketed(token, ']');
    } else if (c_text_follows && token.is("{")) {
      token = lexer.bracketed(token, '}');
      c_text_follows = false;
    } else {
      c_text_follows = opens_c_text(token);
    }
    tokens.push_back(token);
  }
  align_columns(tokens, sources);

  Token end{.where = {0, 1, 1}};
  if (!tokens.empty()) end.where = tokens.back().where;
  tokens.push_back(end);
  return tokens;
}

}  // namespace trawl::promela
