#include "base/markup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace trawl {

std::string well_formed(std::string_view text) {
  const bool is_ascii = std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
  const std::string valid =
      is_ascii ? std::string(text)
               : nlohmann::json::parse(
                     nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace))
                     .get<std::string>();
  std::string allowed;
  for (std::size_t at = 0; at < valid.size(); ++at) {
    const auto byte = static_cast<unsigned char>(valid[at]);
    const std::string_view rest = std::string_view(valid).substr(at);
    if (rest.starts_with("\xEF\xBF\xBE") || rest.starts_with("\xEF\xBF\xBF"))
      allowed += fmt::format("\\xef\\xbf\\x{:02x}", static_cast<unsigned char>(valid[at += 2]));
    else if (byte < ' ' && byte != '\n' && byte != '\r' && byte != '\t')
      allowed += fmt::format("\\x{:02x}", byte);
    else
      allowed += valid[at];
  }
  return allowed;
}

std::string markup_text(std::string_view text) {
  // An attribute would read the last three as spaces.
  constexpr std::string_view special = "&<>\"\n\r\t";
  constexpr const char* entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#10;", "&#13;", "&#9;"};
  std::string out;
  for (const char c : well_formed(text)) {
    if (const std::size_t at = special.find(c); at != special.npos)
      out += entities[at];
    else
      out += c;
  }
  return out;
}

std::string dot_text(std::string_view text) {
  std::string out = "\"";
  for (const char c : well_formed(text)) {
    if (c == '"' || c == '\\') out += '\\';
    // Graphviz reads entities even in plain labels.
    out += c == '&' ? "&amp;" : c == '\n' ? "\\n" : std::string(1, c);
  }
  return out += '"';
}

}  // namespace trawl
