#include "base/diagnostic.hpp"

#include <fmt/core.h>

namespace trawl {
namespace {

constexpr std::size_t widest_quote = 160;

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

/// The line, cut to the part around the column, with a caret under that.
std::string quote(std::string_view line, std::size_t column) {
  std::size_t caret = std::min(column == 0 ? 0 : column - 1, line.size());
  std::size_t skipped = caret > widest_quote ? caret - widest_quote / 2 : 0;
  while (skipped > 0 && continues_character(line[skipped])) --skipped;
  line.remove_prefix(skipped);
  caret -= skipped;
  std::size_t shown = std::min(line.size(), caret + widest_quote);
  while (shown < line.size() && continues_character(line[shown])) ++shown;

  std::string text = "  ";
  std::string indent = "  ";
  for (std::size_t i = 0; i < shown; ++i) {
    const bool control = static_cast<unsigned char>(line[i]) < ' ' && line[i] != '\t';
    text += control ? '?' : line[i];
    if (i < caret && !continues_character(line[i])) indent += line[i] == '\t' ? '\t' : ' ';
  }
  return column == 0 ? text + '\n' : text + '\n' + indent + "^\n";
}

}  // namespace

std::string render(const Diagnostic& diagnostic, std::string_view severity) {
  const Place& place = diagnostic.place;
  std::string text = place.file.empty() ? "trawl" : place.file;
  if (place.line != 0) text += fmt::format(":{}", place.line);
  if (place.line != 0 && place.column != 0) text += fmt::format(":{}", place.column);
  text += fmt::format(": {}: {}\n", severity, diagnostic.message);
  if (!diagnostic.source_line.empty()) text += quote(diagnostic.source_line, place.column);
  if (!diagnostic.hint.empty()) text += fmt::format("hint: {}\n", diagnostic.hint);
  return text;
}

}  // namespace trawl
