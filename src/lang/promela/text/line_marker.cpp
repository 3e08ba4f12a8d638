#include "lang/promela/text/line_marker.hpp"

#include <fmt/core.h>

#include <charconv>

namespace trawl::promela {

std::optional<LineMarker> parse_line_marker(std::string_view text) {
  if (!text.starts_with(' ')) return std::nullopt;
  const char* const end = text.data() + text.size();
  LineMarker marker;
  auto [at, problem] = std::from_chars(text.data() + 1, end, marker.line);
  if (problem != std::errc() || !std::string_view(at, end).starts_with(" \"")) return std::nullopt;
  for (at += 2; at != end && *at != '"';) {
    unsigned char letter = static_cast<unsigned char>(*at++);
    if (letter == '\\' && at != end) {
      const auto octal = std::from_chars(at, std::min(at + 3, end), letter, 8);
      if (octal.ec != std::errc())
        letter = *at == 'n' ? '\n' : *at == 't' ? '\t' : static_cast<unsigned char>(*at);
      at = octal.ec == std::errc() ? octal.ptr : at + 1;
    }
    marker.file += static_cast<char>(letter);
  }
  return marker;
}

std::string write_line_marker(const LineMarker& marker) {
  std::string text = fmt::format("# {} \"", marker.line);
  for (const char letter : marker.file) {
    const auto byte = static_cast<unsigned char>(letter);
    text += byte < ' ' || letter == '"' || letter == '\\' ? fmt::format("\\{:03o}", byte)
                                                          : std::string(1, letter);
  }
  return text + "\"\n";
}

}  // namespace trawl::promela
