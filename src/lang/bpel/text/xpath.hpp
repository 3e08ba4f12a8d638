// The text of XPath 1.0. What these refuse, they throw as an InputError at the element.

#pragma once

#include "lang/bpel/text/syntax.hpp"

namespace trawl::bpel {

[[nodiscard]] std::vector<XPathToken> xpath_tokens(xml::Element at, std::string_view text);
/// The tokens as text again, which libxml2 has been seen to accept.
[[nodiscard]] std::string xpath_text(xml::Element at, const std::vector<XPathToken>& tokens);
/// Whether the name may stand before a bracket.
[[nodiscard]] bool is_xpath_function(std::string_view name);

/// The steps from parent to child by name with which a path begins.
struct PlainPath {
  std::vector<QualifiedName> steps;
  bool is_all = false;
};
/// From that token on. A path from the root leaves out its first step, which names the part's element.
[[nodiscard]] PlainPath plain_path(const Expression& expression, std::size_t first = 0);

}  // namespace trawl::bpel
