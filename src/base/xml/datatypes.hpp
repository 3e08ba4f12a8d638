// The simple types of XML Schema.

#pragma once

#include <string>

namespace trawl::xml {

[[nodiscard]] bool is_built_in_type(const std::string& name);
/// Whether the text is a value of the built-in type of that name, such as "duration".
[[nodiscard]] bool is_value_of(const std::string& type, const std::string& text);
/// False also if the pattern is no regular expression of XML Schema.
[[nodiscard]] bool matches(const std::string& pattern, const std::string& text);
/// A short text that is likely to match. `variant` chooses among the characters that may stand in a place.
[[nodiscard]] std::string text_like(const std::string& pattern, std::size_t variant);

}  // namespace trawl::xml
