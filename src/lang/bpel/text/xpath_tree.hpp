// The structure of XPath 1.0.

#pragma once

#include <span>

#include "lang/bpel/text/syntax.hpp"

namespace trawl::bpel {

/// Throws InputError at the element.
[[nodiscard]] XPathTree xpath_tree(xml::Element at, std::span<const XPathToken> tokens);
/// For xml::evaluate(), with each conversion between text and number spelled out.
[[nodiscard]] std::string xpath_text(const XPathTree& tree);
/// A read counts as nodes, and so does the result of a style sheet.
[[nodiscard]] Sort sort_of(const XPathTree& tree);
/// What a function turns that argument into. Sort::nodes if it takes it as it is.
[[nodiscard]] Sort sort_of_argument(std::string_view function, std::size_t index);
[[nodiscard]] bool is_xpath_function(std::string_view name);
[[nodiscard]] bool is_comparison(const XPathTree& tree);

/// The name by which `doXslTransform` is called in a tree.
inline constexpr const char* transform_function = "extension";
/// The conversion by which a variable of a numeric type is read. A process cannot call it.
inline constexpr const char* typed_function = "typed";

}  // namespace trawl::bpel
