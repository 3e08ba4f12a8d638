#include "lang/bpel/values/spelling.hpp"

#include <algorithm>
#include <cmath>

#include "base/xml/path.hpp"

namespace trawl::bpel {

bool is_numeral(const std::string& text) {
  return text.find_first_not_of(".0123456789", text.starts_with('-') ? 1 : 0) == text.npos &&
         std::ranges::count(text, '.') < 2 && text.find_first_of("0123456789") != text.npos;
}

std::string shortest_spelling(const std::string& text) {
  if (!is_numeral(text)) return text;
  std::string digits = text.substr(std::min(text.find_first_not_of("-0"), text.size()));
  if (digits.find('.') != digits.npos) digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.ends_with('.')) digits.pop_back();
  if (digits.empty()) return "0";
  return (text[0] == '-' ? "-" : "") + std::string(digits[0] == '.' ? "0" : "") + digits;
}

std::string padded(std::string text, std::size_t zeros) {
  return text.insert(text[0] == '-' || text[0] == '+' ? 1 : 0, zeros, '0');
}

std::vector<std::string> other_spellings(const std::string& text, const std::set<std::string>& constants,
                                         std::size_t count) {
  const double number = xml::typed_number(text);
  std::vector<std::string> texts;
  if (!std::isfinite(number)) return texts;
  for (const std::string& constant : constants)
    if (xml::typed_number(constant) == number) texts.push_back(constant);
  const std::string bare(xml::trimmed(text));
  count += texts.size();
  for (std::size_t zeros = 1; texts.size() < count; ++zeros)
    if (!constants.contains(padded(bare, zeros))) texts.push_back(padded(bare, zeros));
  // A double drops the last digit of such a number, and a type may end between two of them.
  for (char last = '0'; std::abs(number) >= 0x1p53 && is_numeral(bare) && last <= '9'; ++last)
    texts.push_back(bare.substr(0, bare.size() - 1) + last);
  return texts;
}

}  // namespace trawl::bpel
