#include "lang/promela/text/comments.hpp"

#include <algorithm>

#include "base/lexer.hpp"

namespace trawl::promela {
namespace {

constexpr std::string_view blanks = " \t\f\v";

/// Whether the line does the same as part of a comment as by itself.
bool is_idle(std::string_view line) {
  for (;;) {
    line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
    const std::size_t close = line.starts_with("/*") ? line.find("*/", 2) : std::string_view::npos;
    if (close == std::string_view::npos) return line.empty() || line.starts_with("//");
    line.remove_prefix(close + 2);
  }
}

}  // namespace

void refuse_swallowed_code(const Sources::File& file) {
  if (file.text.find('\\') == std::string::npos) return;
  const LexerRules rules{.symbols = {"//"}, .line_comments = {}, .characters = true};
  SourceMap map;
  const std::uint32_t number = map.add(file.name, file.text);
  Lexer lexer(map.text(number), number, rules);
  for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next()) {
    if (!token.is("//")) continue;
    const std::string_view comment = lexer.rest_of_line();
    // The preprocessor passes over blanks after the backslash.
    const std::size_t last = comment.find_last_not_of(blanks);
    if (last == std::string_view::npos || comment[last] != '\\') continue;
    if (is_idle(map.line({number, token.where.line + 1}))) continue;
    const bool ends_in_letter = last > 0 && static_cast<unsigned char>(comment[last - 1]) >= 0x80;
    map.fail({number, token.where.line, token.where.column + 2 + static_cast<std::uint32_t>(last)},
             "this comment ends in a backslash, so the preprocessor would take the next line for part of it",
             ends_in_letter
                 ? "in Shift JIS, GBK or Big5 that byte can be half of a letter; save the file as UTF-8"
                 : "remove the backslash; if the next line is meant as a comment, start it with //");
  }
}

}  // namespace trawl::promela
