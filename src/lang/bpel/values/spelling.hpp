// The many texts of one number.

#pragma once

#include <set>
#include <string>
#include <vector>

namespace trawl::bpel {

/// Digits with at most one point among them, and maybe a minus sign before them.
[[nodiscard]] bool is_numeral(const std::string& text);
/// A numeral without the zeros that do not count. Any other text stays as it is.
[[nodiscard]] std::string shortest_spelling(const std::string& text);
/// With so many zeros after its sign. It must be a number.
[[nodiscard]] std::string padded(std::string text, std::size_t zeros);
/// Texts that are read as the same number: those among the constants, and `count` others.
[[nodiscard]] std::vector<std::string> other_spellings(const std::string& text,
                                                       const std::set<std::string>& constants,
                                                       std::size_t count);

}  // namespace trawl::bpel
