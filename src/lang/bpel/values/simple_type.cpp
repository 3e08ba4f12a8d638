#include "lang/bpel/values/simple_type.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/xml/datatypes.hpp"
#include "base/xml/path.hpp"

namespace trawl::bpel {
namespace {

constexpr double most_listed_values = 256;
constexpr double unbounded = std::numeric_limits<double>::infinity();

const std::map<std::string, std::pair<double, double>>& integer_ranges() {
  // The ends of the long types are the last doubles within them.
  static const std::map<std::string, std::pair<double, double>> ranges{
      {"integer", {-unbounded, unbounded}},
      {"nonNegativeInteger", {0, unbounded}},
      {"positiveInteger", {1, unbounded}},
      {"nonPositiveInteger", {-unbounded, 0}},
      {"negativeInteger", {-unbounded, -1}},
      {"long", {-0x1p63, 0x1p63 - 1024}},
      {"int", {-0x1p31, 0x1p31 - 1}},
      {"short", {-32'768, 32'767}},
      {"byte", {-128, 127}},
      {"unsignedLong", {0, 0x1p64 - 2048}},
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
    if (type.base == "boolean") type.enumeration = {"false", "true"};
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
  double bound = xml::number_value(text.starts_with('+') ? text.substr(1) : text);
  if (!type.is_number() || std::isnan(bound)) {
    type.is_partly_known = true;
    if (!is_open) type.enumeration = {text};
    return;
  }
  if (is_open) bound = std::nextafter(bound, is_lower ? unbounded : -unbounded);
  if (type.is_integer()) bound = is_lower ? std::ceil(bound) : std::floor(bound);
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
    if (name.ends_with("clusive")) restrict_range(type, name, text);
  }
  if (!patterns.empty()) type.patterns.push_back(patterns);
  if (enumeration.empty()) return;
  type.enumeration = enumeration;
  type.is_partly_known = false;
}

bool is_beyond_xpath(const std::string& text) {
  const std::string_view size = std::string_view(text).substr(text.starts_with('-') ? 1 : 0);
  return size == "INF" || (std::abs(xml::number_value(text)) >= 0x1p53 && !size.starts_with('0') &&
                           size.find_first_not_of("0123456789") == size.npos &&
                           text != xml::number_text(xml::number_value(text)));
}

bool SimpleType::is_integer() const { return integer_ranges().contains(base); }

bool SimpleType::is_number() const {
  return is_integer() || base == "decimal" || base == "float" || base == "double";
}

bool SimpleType::is_plain() const {
  return (is_number() || base.empty() || base == "string") && enumeration.empty() && patterns.empty() &&
         digits == SIZE_MAX && fraction_digits == SIZE_MAX && !is_partly_known;
}

bool SimpleType::allows(const std::string& text) const {
  for (const std::vector<std::string>& list : patterns)
    if (std::ranges::none_of(list, [&](const std::string& one) { return xml::matches(one, text); }))
      return false;
  if (!enumeration.empty()) return std::ranges::count(enumeration, text) != 0;
  if (!is_number()) {
    const auto length =
        static_cast<std::size_t>(std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }));
    return length >= shortest && length <= longest &&
           (base.empty() || base == "string" || base == "QName" || xml::is_value_of(base, text));
  }
  if (text == "NaN") return (base == "float" || base == "double") && std::isinf(least) && std::isinf(most);
  if (text == "INF" || text == "-INF")
    return (base == "float" || base == "double") && std::isinf(text == "INF" ? most : least);
  const double value = xml::number_value(text);
  const bool is_usual =
      text == xml::number_text(value) || (is_beyond_xpath(text) && xml::is_value_of(base, text));
  const std::size_t point = text.find('.');
  const auto significant = static_cast<std::size_t>(std::ranges::count_if(
      text.substr(std::min(text.size(), text.find_first_not_of("-0"))), [](char c) { return c != '.'; }));
  return value >= least && value <= most && is_usual && significant <= digits &&
         (point == text.npos || (!is_integer() && text.size() - point - 1 <= fraction_digits));
}

std::optional<std::vector<std::string>> SimpleType::all_values() const {
  if (is_partly_known || (enumeration.empty() && !(is_integer() && most - least < most_listed_values)))
    return {};
  std::vector<std::string> values = enumeration;
  for (int offset = 0; enumeration.empty() && offset <= most - least; ++offset)
    values.push_back(xml::number_text(least + offset));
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
    for (const std::vector<std::string>& list : patterns) offer(xml::text_like(list[0], index));
  }
  return values;
}

}  // namespace trawl::bpel
