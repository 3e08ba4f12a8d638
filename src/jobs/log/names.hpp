// Logs name things in people's words, such as "Send Fine", and our languages with identifiers.

#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "jobs/log/line.hpp"

namespace trawl::logs {

inline constexpr std::string_view no_break_space = "\xC2\xA0";

/// Whether the two differ at most in letter case, and in blanks and `_ . - : /` between their letters.
[[nodiscard]] bool has_same_letters(std::string_view a, std::string_view b);
/// Whether it has several words, so that no identifier can be spelt like it.
[[nodiscard]] bool is_phrase(std::string_view written);

[[noreturn]] void refuse_ambiguous_name(std::string_view written, std::string_view one,
                                        std::string_view other, const Line& line);

/// The index of the item whose name stands for the phrase `written`. Throws InputError if there are two.
template <class Item, class Name>
[[nodiscard]] std::optional<std::uint32_t> find_phrase(const std::vector<Item>& items, Name name_of,
                                                       std::string_view written, const Line& line) {
  std::optional<std::uint32_t> found;
  if (!is_phrase(written)) return found;
  for (std::uint32_t i = 0; i < items.size(); ++i) {
    if (!has_same_letters(std::invoke(name_of, items[i]), written)) continue;
    if (found)
      refuse_ambiguous_name(written, std::invoke(name_of, items[*found]), std::invoke(name_of, items[i]),
                            line);
    found = i;
  }
  return found;
}

}  // namespace trawl::logs
