// The text of XPath 1.0. What these refuse, they throw as an InputError at the element.

#pragma once

#include "lang/bpel/text/syntax.hpp"

namespace trawl::bpel {

/// Refuses an element that names another language.
void require_xpath(xml::Element at);
[[nodiscard]] std::vector<XPathToken> xpath_tokens(xml::Element at, std::string_view text);
/// Resolves the prefix of a name in a step.
[[nodiscard]] QualifiedName name_in_path(const Expression& expression, const std::string& text);
/// Nothing if it reads a variable, or gives no number.
[[nodiscard]] std::optional<double> constant_number(const Expression& expression);

/// The steps from parent to child by name with which a path begins.
struct PlainPath {
  std::vector<QualifiedName> steps;
  bool is_all = false;
};
/// A path from the root leaves out its first step, which names the part's element.
[[nodiscard]] PlainPath plain_path(const Expression& expression);

/// Whether all that it can select is sure to be an element.
[[nodiscard]] bool gives_element(const Expression& expression);
[[nodiscard]] bool gives_element(const Selection& selection);
[[nodiscard]] bool copies_element(const Copy& copy);
/// Whether it ends in the step `text()`.
[[nodiscard]] bool gives_text_node(const Expression& expression);

}  // namespace trawl::bpel
