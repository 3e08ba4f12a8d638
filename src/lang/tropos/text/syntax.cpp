#include "lang/tropos/text/syntax.hpp"

#include <algorithm>

namespace trawl::tropos {

std::optional<std::uint32_t> Class::find(std::string_view attribute) const {
  for (std::uint32_t index = 0; index < attributes.size(); ++index)
    if (attributes[index].name.text == attribute) return index;
  return {};
}

std::optional<ClassId> Requirements::find(std::string_view name) const {
  const auto found = class_by_name.find(name);
  return found == class_by_name.end() ? std::nullopt : std::optional(found->second);
}

bool Requirements::is_within(ClassId id, ClassId ancestor) const {
  for (std::optional<ClassId> at = id; at; at = classes[*at].parent)
    if (*at == ancestor) return true;
  return false;
}

bool looks_ahead(const Formula& formula) {
  return (formula.op >= Formula::Op::next && formula.op <= Formula::Op::until) ||
         std::ranges::any_of(formula.operands, looks_ahead);
}

bool is_word(std::string_view text, std::string_view keyword) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; };
  return std::ranges::equal(text, keyword, {}, lower, lower);
}

}  // namespace trawl::tropos
