// The preprocessor does not say which branches it took. A branch was left out if it has text, and none of its
// lines gave anything to the output.

#include <map>
#include <set>

#include "lang/promela/index/index.hpp"
#include "lang/promela/text/line_marker.hpp"
#include "lang/promela/text/tokens.hpp"

namespace trawl::promela {
namespace {

using LineSet = std::set<std::uint32_t>;

std::map<std::string, LineSet> lines_with_output(std::string_view prepared) {
  std::map<std::string, LineSet> files;
  LineSet* lines = nullptr;
  for (std::uint32_t number = 0; !prepared.empty(); ++number) {
    const std::string_view line = prepared.substr(0, prepared.find('\n'));
    prepared.remove_prefix(std::min(prepared.size(), line.size() + 1));
    if (const auto marker = line.starts_with('#') ? parse_line_marker(line.substr(1)) : std::nullopt) {
      lines = &files[marker->file];
      number = marker->line - 1;
    } else if (lines != nullptr && !line.empty()) {
      lines->insert(number);
    }
  }
  return files;
}

std::vector<LineRange> silent_branches(const Sources::File& file, const LineSet& with_output) {
  struct Branch {
    std::uint32_t first_line = 0;
    std::size_t first_token = 0;
  };
  const std::vector<Token> tokens = Lexer(file.text, 0, promela_rules()).all();
  std::vector<Branch> open;
  std::vector<LineRange> found;
  for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
    if (!tokens[at].starts_line || !tokens[at].is("#")) continue;
    const Token& word = tokens[at + 1];
    // The output's lines are then numbered in another way.
    if (word.is("line") || word.kind == Token::Kind::number) return {};
    const bool turns = word.is("else") || word.text.starts_with("elif");
    if ((turns || word.is("endif")) && !open.empty()) {
      const Branch branch = open.back();
      open.pop_back();
      const auto output = with_output.lower_bound(branch.first_line);
      if (branch.first_token < at && (output == with_output.end() || *output >= word.where.line)) {
        while (!found.empty() && found.back().first >= branch.first_line) found.pop_back();
        found.push_back({file.name, branch.first_line, word.where.line - 1});
      }
    }
    if (!turns && !word.text.starts_with("if")) continue;
    std::size_t next = at + 2;
    while (next + 1 < tokens.size() && (!tokens[next].starts_line || tokens[next - 1].is("\\"))) ++next;
    open.push_back({tokens[next - 1].where.line + 1, next});
  }
  return found;
}

}  // namespace

std::vector<LineRange> left_out_lines(const Sources& sources) {
  const std::map<std::string, LineSet> output = lines_with_output(sources.prepared);
  std::vector<LineRange> all;
  for (const Sources::File& file : sources.files)
    if (const auto lines = output.find(file.name); lines != output.end())
      for (LineRange& range : silent_branches(file, lines->second)) all.push_back(std::move(range));
  return all;
}

}  // namespace trawl::promela
