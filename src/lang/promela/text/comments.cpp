#include "lang/promela/text/comments.hpp"

#include <algorithm>
#include <utility>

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

void check_line_comment(const SourceMap& map, Location start, std::string_view comment) {
  // The preprocessor passes over blanks after the backslash.
  const std::size_t last = comment.find_last_not_of(blanks);
  if (last == std::string_view::npos || comment[last] != '\\') return;
  if (is_idle(map.line({start.file, start.line + 1}))) return;
  const bool ends_in_letter = last > 0 && static_cast<unsigned char>(comment[last - 1]) >= 0x80;
  map.fail({start.file, start.line, start.column + static_cast<std::uint32_t>(last)},
           "this comment ends in a backslash, so the preprocessor would take the next line for part of it",
           ends_in_letter
               ? "in Shift JIS, GBK or Big5 that byte can be half of a letter; save the file as UTF-8"
               : "remove the backslash; if the next line is meant as a comment, start it with //");
}

/// `gap` holds only blanks and block comments. Where in it a comment starts that has a `/*` on a later line.
std::size_t find_runaway_comment(std::string_view gap) {
  for (std::size_t open = gap.find("/*"); open != std::string_view::npos;) {
    const std::size_t close = gap.find("*/", open + 2);
    const std::string_view inside = gap.substr(open, close - open);
    if (inside.find("/*", inside.find('\n')) != std::string_view::npos) return open;
    open = gap.find("/*", close + 2);
  }
  return std::string_view::npos;
}

}  // namespace

void check_comments(const Sources::File& file, std::vector<Diagnostic>& warnings) {
  const LexerRules rules{.symbols = {"//"}, .line_comments = {}, .characters = true};
  SourceMap map;
  const std::uint32_t number = map.add(file.name, file.text);
  Lexer lexer(map.text(number), number, rules);
  bool has_warned = false;
  for (const char* done = map.text(number).data();;) {
    const Token token = lexer.next();
    const std::string_view gap(done, token.text.data());
    if (const std::size_t open = find_runaway_comment(gap);
        open != std::string_view::npos && !std::exchange(has_warned, true)) {
      const auto lines = static_cast<std::uint32_t>(std::ranges::count(gap.substr(open), '\n'));
      warnings.push_back(map.diagnostic({number, token.where.line - lines},
                                        "the comment that starts on this line has another /* in it",
                                        "if its */ is missing, the code in between is not checked"));
    }
    if (token.kind == Token::Kind::end) return;
    if (token.text.starts_with("/*")) map.fail(token.where, "this comment is never closed");
    const std::string_view last = token.is("//") ? lexer.rest_of_line() : token.text;
    if (token.is("//")) check_line_comment(map, {number, token.where.line, token.where.column + 2}, last);
    done = last.data() + last.size();
  }
}

}  // namespace trawl::promela
