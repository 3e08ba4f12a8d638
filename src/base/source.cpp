#include "base/source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace trawl {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j] ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, row[j] + 1, diagonal + 1});
    }
  }
  return row.back();
}

}  // namespace

std::uint32_t SourceMap::add(std::string name, std::string text) {
  File& file = files_.emplace_back(File{std::move(name), std::move(text), {0}});
  for (std::size_t at = file.text.find('\n'); at != std::string::npos; at = file.text.find('\n', at + 1))
    file.line_starts.push_back(at + 1);
  return size() - 1;
}

std::string_view SourceMap::line(Location where) const {
  if (where.file >= size()) return {};
  const File& file = files_[where.file];
  if (where.line == 0 || where.line > file.line_starts.size()) return {};
  const std::string_view rest = std::string_view(file.text).substr(file.line_starts[where.line - 1]);
  return rest.substr(0, rest.find_first_of("\r\n"));
}

Place SourceMap::place(Location where) const {
  return {where.file < size() ? name(where.file) : std::string(), where.line, where.column};
}

Diagnostic SourceMap::diagnostic(Location where, std::string message, std::string hint) const {
  return {place(where), std::move(message), std::string(line(where)), std::move(hint)};
}

void SourceMap::fail(Location where, std::string message, std::string hint) const {
  throw InputError(diagnostic(where, std::move(message), std::move(hint)));
}

std::string spelling_hint(std::string_view name, const std::vector<std::string_view>& candidates) {
  constexpr std::size_t longest_name = 100;
  if (name.size() > longest_name) return {};
  std::size_t best = std::min<std::size_t>((name.size() + 1) / 3, 2) + 1;
  std::string hint;
  for (const std::string_view candidate : candidates) {
    if (candidate.size() > longest_name) continue;
    // Swapped letters are one slip, not two.
    const std::size_t edits = edit_distance(name, candidate);
    const std::size_t distance = edits == 2 && std::ranges::is_permutation(name, candidate) ? 1 : edits;
    if (distance == 0 || distance >= best) continue;
    best = distance;
    hint = fmt::format("did you mean '{}'?", candidate);
  }
  return hint;
}

}  // namespace trawl
