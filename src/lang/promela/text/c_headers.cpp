#include "lang/promela/text/c_headers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>

#include "lang/promela/text/line_marker.hpp"
#include "lang/promela/text/tokens.hpp"

namespace trawl::promela {

const std::string_view pan_environment = R"(
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/times.h>
#include <sys/types.h>
#include <unistd.h>
#define uchar unsigned char
#define uint unsigned int
#define ushort unsigned short
#define ulong unsigned long
)";

namespace {

/// SPIN has users write this for the `#` of a directive that is meant for the C compiler.
constexpr std::string_view escaped_hash = "\\#";
/// A header's text follows, in hexadecimal, so that it is one token on one line whatever it holds.
constexpr std::string_view header_directive = "\\#_trawl_header ";
constexpr std::string_view begin_mark = "_trawl_begin ";
constexpr std::string_view end_mark = "_trawl_end";

/// Cuts the first line off `text`.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

std::optional<LineMarker> marker_on(std::string_view line) {
  return line.starts_with('#') ? parse_line_marker(line.substr(1)) : std::nullopt;
}

std::string_view trimmed(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

bool is_include(std::string_view line) {
  line = trimmed(line);
  return line.starts_with(escaped_hash) && trimmed(line.substr(escaped_hash.size())).starts_with("include");
}

/// Moves `place` from a line to the next.
void advance(Place& place, std::string_view line) {
  const std::optional<LineMarker> marker = marker_on(line);
  place = marker ? Place{marker->file, marker->line} : Place{place.file, place.line + 1};
}

std::string with_directives(std::string_view line) {
  std::string code(line);
  for (std::size_t at = code.find(escaped_hash); at != std::string::npos; at = code.find(escaped_hash, at))
    code.erase(at, 1);
  return code;
}

std::string to_hex(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    hex.append({digits[byte / 16], digits[byte % 16]});
  }
  return hex;
}

std::string from_hex(std::string_view hex) {
  std::string text;
  for (unsigned char byte = 0; hex.size() >= 2; hex.remove_prefix(2)) {
    if (std::from_chars(hex.data(), hex.data() + 2, byte, 16).ec != std::errc()) break;
    text += static_cast<char>(byte);
  }
  return text;
}

/// The output up to the next end mark. Neither the model's name nor any folder is part of what a model means,
/// so the line markers keep only the names of headers.
std::string take_header(std::string_view& output) {
  std::string header;
  std::optional<std::string> model;
  while (!output.empty()) {
    const std::string_view line = take_line(output);
    if (line == end_mark) break;
    const std::optional<LineMarker> marker = marker_on(line);
    if (marker && !model) model = marker->file;
    if (!marker)
      header.append(line).append(1, '\n');
    else if (marker->file != model)
      header += write_line_marker({marker->line, std::filesystem::path(marker->file).filename()});
  }
  return header;
}

}  // namespace

CHeaders::CHeaders(std::string_view prepared) : prepared_(prepared) {
  if (prepared.find(escaped_hash) == std::string_view::npos) return;
  SourceMap map;
  const std::vector<Token> tokens = tokenize(prepared, map);
  enum Rank : std::uint8_t { declaration, global_code, statement };
  std::multimap<Rank, const Token*> blocks;
  std::ptrdiff_t depth = 0;
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    depth += token.is("{") ? 1 : token.is("}") ? -1 : 0;
    if (token.kind == Token::Kind::verbatim)
      blocks.emplace(tokens[i - 1].is("c_decl") ? declaration : depth == 0 ? global_code : statement, &token);
  }
  unit_ = pan_environment;
  for (const auto& [rank, token] : blocks)
    add_block(token->text.substr(1, token->text.size() - 2), map.place(token->where));
}

void CHeaders::add_block(std::string_view code, Place place) {
  unit_ += write_line_marker({place.line, place.file});
  while (!code.empty()) {
    const std::string_view line = take_line(code);
    const Place here = place;
    advance(place, line);
    if (!is_include(line)) {
      unit_ += marker_on(line) ? write_line_marker({place.line, place.file}) : with_directives(line) + '\n';
      continue;
    }
    unit_ += fmt::format("{}{}\n{}{}\n{}\n{}", begin_mark, includes_.size(),
                         write_line_marker({here.line, here.file}), with_directives(line), end_mark,
                         write_line_marker({place.line, place.file}));
    includes_.push_back(line);
  }
}

std::string CHeaders::expanded(std::string_view output) const {
  // By position in the model. An include that an `#if` leaves out has no marks in the output, and stays
  // empty.
  std::map<const char*, std::pair<std::size_t, std::string>> headers;
  for (const std::string_view line : includes_) headers[line.data()].first = line.size();
  while (!output.empty()) {
    const std::string_view line = take_line(output);
    if (!line.starts_with(begin_mark)) continue;
    const std::size_t index = std::stoul(std::string(line.substr(begin_mark.size())));
    headers[includes_.at(index).data()].second = take_header(output);
  }
  std::string text;
  const char* done = prepared_.data();
  for (const auto& [start, header] : headers) {
    text.append(done, start).append(header_directive).append(to_hex(header.second));
    done = start + header.first;
  }
  return text.append(done, prepared_.data() + prepared_.size());
}

std::string compilable_c(std::string_view code, Place place) {
  std::string text;
  while (!code.empty()) {
    const std::string_view line = take_line(code);
    advance(place, line);
    text += line.starts_with(header_directive)
                ? from_hex(line.substr(header_directive.size())) + write_line_marker({place.line, place.file})
                : with_directives(line) + '\n';
  }
  return text;
}

}  // namespace trawl::promela
