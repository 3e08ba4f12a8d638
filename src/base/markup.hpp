// Users' text inside the formats that we write.

#pragma once

#include <string>
#include <string_view>

namespace trawl {

/// Valid UTF-8 that XML allows. Stray bytes become U+FFFD, and forbidden characters `\xNN`.
[[nodiscard]] std::string well_formed(std::string_view text);
/// For the text and the attribute values of XML, HTML and SVG.
[[nodiscard]] std::string markup_text(std::string_view text);
/// A Graphviz string, with its quotes.
[[nodiscard]] std::string dot_text(std::string_view text);

}  // namespace trawl
