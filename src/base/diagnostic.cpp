#include "base/diagnostic.hpp"

#include <fmt/core.h>

#include "base/lexer.hpp"

namespace trawl {
namespace {

constexpr std::size_t widest_quote = 160;

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

/// The line, cut to the part around the column, with a caret under that and tildes up to column `end`.
std::string quote(std::string_view line, std::size_t column, std::size_t end) {
  std::size_t caret = std::min(column == 0 ? 0 : column - 1, line.size());
  std::size_t skipped = caret > widest_quote ? caret - widest_quote / 2 : 0;
  while (skipped > 0 && continues_character(line[skipped])) --skipped;
  line.remove_prefix(skipped);
  caret -= skipped;
  std::size_t shown = std::min(line.size(), caret + widest_quote);
  while (shown < line.size() && continues_character(line[shown])) ++shown;

  std::string text = "  ";
  std::string indent = "  ";
  std::string marks = "^";
  for (std::size_t i = 0; i < shown; ++i) {
    const bool control = static_cast<unsigned char>(line[i]) < ' ' && line[i] != '\t';
    text += control ? '?' : line[i];
    if (i < caret && !continues_character(line[i])) indent += line[i] == '\t' ? '\t' : ' ';
    if (i > caret && skipped + i + 1 < end && !continues_character(line[i])) marks += '~';
  }
  return column == 0 ? text + '\n' : text + '\n' + indent + marks + '\n';
}

}  // namespace

std::uint32_t end_column(const Diagnostic& diagnostic) {
  const std::uint32_t column = diagnostic.place.column;
  if (column == 0 || column > diagnostic.source_line.size()) return column;
  const std::string_view rest = std::string_view(diagnostic.source_line).substr(column - 1);
  if (diagnostic.length != 0) return column + std::min<std::uint32_t>(diagnostic.length, rest.size());
  static const LexerRules rules{
      .symbols = {"/*", "->", "::", "..", "==", "!=", "<=", ">=", "&&", "||", "++", "--", "!!", "??"},
      .line_comments = {},
      .block_comments = false};
  const Token token = Lexer(rest, 0, rules).next();
  return column + (token.spaced ? 1 : static_cast<std::uint32_t>(token.text.size()));
}

InputError::InputError(Diagnostic diagnostic)
    : std::runtime_error(diagnostic.message), errors_{std::move(diagnostic)} {}

InputError::InputError(std::vector<Diagnostic> errors, std::vector<Diagnostic> warnings)
    : std::runtime_error(errors.front().message),
      errors_(std::move(errors)),
      warnings_(std::move(warnings)) {}

std::string render(const Diagnostic& diagnostic, std::string_view severity) {
  const Place& place = diagnostic.place;
  std::string text = place.file.empty() ? "trawl" : place.file;
  if (place.line != 0) text += fmt::format(":{}", place.line);
  if (place.line != 0 && place.column != 0) text += fmt::format(":{}", place.column);
  text += fmt::format(": {}: {}\n", severity, diagnostic.message);
  if (!diagnostic.source_line.empty())
    text += quote(diagnostic.source_line, place.column, end_column(diagnostic));
  if (!diagnostic.hint.empty()) text += fmt::format("hint: {}\n", diagnostic.hint);
  return text;
}

}  // namespace trawl
