#include "lang/promela/text/written.hpp"

#include <vector>

#include "base/token_cursor.hpp"

namespace trawl::promela {
namespace {

const LexerRules& unexpanded_rules() {
  static const LexerRules rules{.symbols = {".."}, .characters = true};
  return rules;
}

}  // namespace

std::string with_spaced_ranges(std::string_view text) {
  if (text.find("forall") == std::string_view::npos && text.find("exists") == std::string_view::npos)
    return std::string(text);
  const std::vector<Token> tokens = Lexer(text, 0, unexpanded_rules()).all();
  std::string spaced;
  const char* copied = text.data();
  bool in_range = false;
  for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if ((token.is("forall") || token.is("exists")) && tokens[i + 2].is("in")) in_range = true;
    if (!in_range || !token.is("..")) continue;
    spaced.append(copied, token.text.data()).append(" .. ");
    copied = token.text.data() + token.text.size();
    in_range = false;
  }
  return spaced.append(copied, text.data() + text.size());
}

std::optional<std::string> written_formula(const SourceMap& sources, Location keyword) {
  const std::string_view line = sources.line(keyword);
  if (keyword.column == 0 || keyword.column > line.size()) return std::nullopt;
  const std::string_view file = sources.text(keyword.file);
  const auto start = static_cast<std::size_t>(line.data() - file.data()) + keyword.column - 1;
  Lexer lexer(file.substr(start), keyword.file, unexpanded_rules());
  if (!lexer.next().is("ltl")) return std::nullopt;
  if (!lexer.next().is("{") && !lexer.next().is("{")) return std::nullopt;
  std::vector<Token> tokens;
  for (Token token = lexer.next(); !token.is("}"); token = lexer.next()) {
    if (token.kind == Token::Kind::end || token.is("{") || (token.is("#") && token.starts_line))
      return std::nullopt;
    tokens.push_back(token);
  }
  while (!tokens.empty() && tokens.back().is(";")) tokens.pop_back();
  return spell(tokens);
}

std::string on_one_line(std::string_view text) {
  const std::vector<Token> tokens = Lexer(text, 0, unexpanded_rules()).all();
  return spell(std::span(tokens).first(tokens.size() - 1));
}

}  // namespace trawl::promela
