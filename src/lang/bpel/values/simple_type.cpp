#include "lang/bpel/values/simple_type.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/xml/datatypes.hpp"
#include "base/xml/path.hpp"
#include "lang/bpel/values/spelling.hpp"

namespace trawl::bpel {
namespace {

constexpr double most_listed_values = 256;
constexpr double unbounded = std::numeric_limits<double>::infinity();

const std::map<std::string, std::pair<double, double>>& integer_ranges() {
  // The ends of the long types are the doubles to which they are rounded.
  static const std::map<std::string, std::pair<double, double>> ranges{
      {"integer", {-unbounded, unbounded}},
      {"nonNegativeInteger", {0, unbounded}},
      {"positiveInteger", {1, unbounded}},
      {"nonPositiveInteger", {-unbounded, 0}},
      {"negativeInteger", {-unbounded, -1}},
      {"long", {-0x1p63, 0x1p63}},
      {"int", {-0x1p31, 0x1p31 - 1}},
      {"short", {-32'768, 32'767}},
      {"byte", {-128, 127}},
      {"unsignedLong", {0, 0x1p64}},
      {"unsignedInt", {0, 0x1p32 - 1}},
      {"unsignedShort", {0, 65'535}},
      {"unsignedByte", {0, 255}}};
  return ranges;
}

std::string ordinary_text(const std::string& base, std::size_t index) {
  static const std::map<std::string, const char*> forms{
      {"duration", "PT{0}S"},       {"dateTime", "2{0:03}-01-01T00:00:00"},
      {"date", "2{0:03}-01-01"},    {"time", "00:00:{0:02}"},
      {"gYear", "2{0:03}"},         {"gYearMonth", "2{0:03}-01"},
      {"gMonthDay", "--01-{0:02}"}, {"gDay", "---{0:02}"},
      {"gMonth", "--{0:02}"},       {"hexBinary", "{0:04}"},
      {"base64Binary", "{0:04}"},   {"language", "x-{0}"}};
  if (const auto form = forms.find(base); form != forms.end())
    return fmt::format(fmt::runtime(form->second), index + 1);
  return index == 0 ? "other" : fmt::format("other{}", index + 1);
}

SimpleType derived(const Definitions& definitions, std::optional<xml::Element> holder,
                   const QualifiedName& name, std::size_t depth) {
  std::optional<xml::Element> simple = holder ? holder->child("simpleType") : std::nullopt;
  if (!simple) simple = definitions.find("simpleType", name);
  SimpleType type;
  if (!simple || depth == longest_derivation) {
    if (xml::is_built_in_type(name.local) && !name.local.starts_with("any")) type.base = name.local;
    if (name.local == "anyURI") type.base = name.local;
    if (type.is_integer()) std::tie(type.least, type.most) = integer_ranges().at(type.base);
    if (type.base == "boolean") type.enumeration = {"false", "true", "0", "1"};
  } else if (const std::optional<xml::Element> restriction = simple->child("restriction")) {
    type = derived(definitions, restriction, name_in(*restriction, "base"), depth + 1);
    restrict_type(type, *restriction);
  } else if (const std::optional<xml::Element> list = simple->child("list")) {
    type = derived(definitions, list, name_in(*list, "itemType"), depth + 1);
    type.is_partly_known = true;
  } else if (const std::optional<xml::Element> members = simple->child("union")) {
    const std::vector<std::string> names = xml::words(members->attribute("memberTypes").value_or(""));
    type = derived(definitions, members, members->qualified(names.empty() ? "" : names[0]), depth + 1);
    type.is_partly_known = true;
  }
  return type;
}

void restrict_range(SimpleType& type, std::string_view facet, const std::string& text) {
  const bool is_lower = facet.starts_with("min"), is_open = facet.ends_with("Exclusive");
  double bound = xml::typed_number(text);
  if (!type.is_number() || std::isnan(bound)) {
    type.is_partly_known = true;
    if (!is_open) type.enumeration = {text};
    return;
  }
  if (is_open) bound = std::nextafter(bound, is_lower ? unbounded : -unbounded);
  if (type.is_integer()) bound = is_lower ? std::ceil(bound) : std::floor(bound);
  (is_lower ? type.is_least_open : type.is_most_open) = is_open;
  if (is_lower)
    type.least = std::max(type.least, bound);
  else
    type.most = std::min(type.most, bound);
}

}  // namespace

SimpleType simple_type(const Definitions& definitions, std::optional<xml::Element> holder,
                       const QualifiedName& name) {
  return derived(definitions, holder, name, 0);
}

void restrict_type(SimpleType& type, xml::Element restriction) {
  std::vector<std::string> enumeration, patterns;
  for (const xml::Element facet : restriction.children()) {
    const std::string_view name = facet.name();
    const std::string text = facet.attribute("value").value_or("");
    const double number = xml::number_value(text);
    const std::size_t size = number >= 0 && number < 1e9 ? static_cast<std::size_t>(number) : SIZE_MAX;
    if (name == "enumeration") enumeration.push_back(text);
    if (name == "pattern") patterns.push_back(text);
    if (name == "length" || name == "minLength") type.shortest = size;
    if (name == "length" || name == "maxLength") type.longest = size;
    if (name == "totalDigits") type.digits = size;
    if (name == "fractionDigits") type.fraction_digits = size;
    if (name == "whiteSpace" && !type.collapses_space() && !type.is_partly_known && text != "preserve")
      type.base = text == "collapse" ? "token" : "normalizedString";
    if (name.ends_with("clusive")) restrict_range(type, name, text);
  }
  if (!patterns.empty()) type.patterns.push_back(patterns);
  if (!enumeration.empty()) restrict_to(type, enumeration);
}

void restrict_to(SimpleType& type, const std::vector<std::string>& values) {
  type.enumeration.clear();
  for (const std::string& text : values) type.enumeration.push_back(type.received(text));
  if (type.base == "boolean" && !type.is_partly_known) {
    const bool is_true = type.enumeration[0] == "true" || type.enumeration[0] == "1";
    type.enumeration = {is_true ? "true" : "false", is_true ? "1" : "0"};
  }
  // Many doubles are rounded to one float.
  if (type.base == "float") type.is_partly_known = true;
}

bool SimpleType::is_integer() const { return integer_ranges().contains(base); }

bool SimpleType::is_number() const { return is_integer() || base == "decimal" || is_floating(); }

bool SimpleType::is_plain() const {
  return (is_number() || base.empty() || base == "string") && enumeration.empty() && patterns.empty() &&
         digits == SIZE_MAX && fraction_digits == SIZE_MAX && !is_partly_known &&
         range_as_read() == std::pair(least, most);
}

bool SimpleType::has_many_spellings() const {
  constexpr std::array others{"duration",   "dateTime",  "date",        "time", "gYear",
                              "gYearMonth", "gMonth",    "gMonthDay",   "gDay", "QName",
                              "NOTATION",   "hexBinary", "base64Binary"};
  return is_number() || std::ranges::count(others, base) != 0;
}

bool SimpleType::collapses_space() const {
  return !base.empty() && base != "string" && base != "normalizedString" && !is_partly_known;
}

std::pair<double, double> SimpleType::range_as_read() const {
  const auto end = [this](double bound, bool is_open, double outwards) {
    if (std::isinf(bound)) return bound;
    if (base == "float")
      return static_cast<double>(std::nextafter(static_cast<float>(bound), static_cast<float>(outwards)));
    // A decimal within an exclusive bound may be too near it for a double to keep them apart.
    const double stated = std::nextafter(bound, outwards);
    const double step =
        std::pow(10.0, -std::min<double>(static_cast<double>(fraction_digits), most_decimal_digits));
    const bool is_near = std::abs(stated - bound) > (is_integer() ? 1 : step) && digits > 15;
    return is_open && is_near && base != "double" ? stated : bound;
  };
  return {end(least, is_least_open, -unbounded), end(most, is_most_open, unbounded)};
}

std::string SimpleType::received(std::string text) const {
  if (base == "normalizedString" && !is_partly_known)
    std::ranges::replace_if(
        text, [](char c) { return c == '\t' || c == '\n' || c == '\r'; }, ' ');
  if (!collapses_space()) return text;
  text = xml::collapsed(text);
  const double number = xml::typed_number(text);
  if (!is_number() || std::isnan(number)) return text;
  if (text.starts_with('+') && is_numeral(text.substr(1))) return text.substr(1);
  if (!is_floating() || (is_numeral(text) && !std::isnan(xml::number_value(text)))) return text;
  return std::isfinite(number) ? xml::number_text(number) : number < 0 ? "-INF" : "INF";
}

bool SimpleType::has_form(const std::string& text) const {
  if (!is_numeral(text)) return is_floating() && (text == "NaN" || text == "INF" || text == "-INF");
  return !is_integer() || text.find('.') == text.npos;
}

bool SimpleType::allows(const std::string& text) const {
  const auto fits = [&](const std::string& pattern) {
    return xml::matches(pattern, text) ||
           (is_number() && is_numeral(text) && xml::matches(pattern, '+' + text));
  };
  for (const std::vector<std::string>& list : patterns)
    if (std::ranges::none_of(list, fits)) return false;
  if (!is_number()) {
    if (!enumeration.empty()) return std::ranges::count(enumeration, text) != 0;
    const auto length =
        static_cast<std::size_t>(std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }));
    return length >= shortest && length <= longest && text == received(text) &&
           (base.empty() || base == "string" || base == "QName" || xml::is_value_of(base, text));
  }
  if (std::ranges::count(enumeration, text) != 0) return true;
  const std::string shortest_text = shortest_spelling(text);
  if (!has_form(text) ||
      (!enumeration.empty() && std::ranges::count(enumeration, shortest_text, shortest_spelling) == 0))
    return false;
  if (text == "NaN") return std::isinf(least) && std::isinf(most);
  if (text.ends_with("INF")) return std::isinf(text == "INF" ? most : least);
  const double value = xml::number_value(text);
  const std::size_t point = shortest_text.find('.');
  const auto significant = static_cast<std::size_t>(std::ranges::count_if(
      shortest_text.substr(std::min(shortest_text.size(), shortest_text.find_first_not_of("-0"))),
      [](char c) { return c != '.'; }));
  return value >= least && value <= most && significant <= digits &&
         (point == text.npos || shortest_text.size() - point - 1 <= fraction_digits) &&
         (!base.ends_with("ong") || xml::is_value_of(base, shortest_text));
}

std::optional<std::vector<std::string>> SimpleType::all_values() const {
  constexpr std::size_t most_zeros = 40;
  const bool is_narrow = is_integer() && most - least < most_listed_values && std::abs(most) < 0x1p52;
  if (is_partly_known || (enumeration.empty() && !is_narrow)) return {};
  std::vector<std::string> values = enumeration;
  for (int offset = 0; enumeration.empty() && offset <= most - least; ++offset)
    values.push_back(xml::number_text(least + offset));
  // A pattern may ask for zeros in front.
  for (std::string& text : values)
    for (std::size_t zeros = 0; is_number() && !patterns.empty() && zeros < most_zeros && !allows(text);
         ++zeros)
      text = padded(text, 1);
  std::erase_if(values, [this](const std::string& text) { return !allows(text); });
  return values;
}

std::vector<std::string> SimpleType::ordinary_values(std::size_t count) const {
  std::vector<std::string> values;
  const auto offer = [&](const std::string& text) {
    if (values.size() < count && std::ranges::count(values, text) == 0 && allows(text))
      values.push_back(text);
  };
  for (const std::string& text : enumeration) offer(text);
  for (std::size_t index = 0; index < count + 2 && values.size() < count; ++index) {
    if (is_number()) {
      const double near_zero = std::min(std::max(0.0, least), most), step = static_cast<double>(index);
      for (const double value :
           {std::ceil(near_zero) + step, std::floor(near_zero) - step, least + (most - least) / (step + 2)})
        if (std::isfinite(value)) offer(xml::number_text(value));
    } else {
      offer(ordinary_text(base, index));
      if (shortest > 0 || longest != SIZE_MAX)
        offer(std::string(std::clamp<std::size_t>(shortest, 1, 1'000), static_cast<char>('a' + index % 26)));
    }
    for (const std::vector<std::string>& list : patterns) offer(received(xml::text_like(list[0], index)));
  }
  return values;
}

}  // namespace trawl::bpel
