#include "jobs/suite/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/source.hpp"

namespace trawl::suite {
namespace {

/// "[1,a][2,b]" has two messages; one of a single field is that field.
Json channel_json(std::string_view text, Integers style) {
  Json::Array messages;
  Json::Array fields;
  std::string field;
  for (const char c : text) {
    if (c != ',' && c != ']') {
      if (c != '[' && c != ' ') field += c;
      continue;
    }
    if (!field.empty()) fields.push_back(scalar_json(std::exchange(field, {}), style));
    if (c == ']' && !fields.empty()) {
      messages.push_back(fields.size() == 1 ? fields.front() : Json(fields));
      fields.clear();
    }
  }
  return messages;
}

/// Where the name's next index or field starts, from `at` on.
std::size_t next_part(const std::string& name, std::size_t at) {
  return std::min(name.find_first_of("[.", at), name.size());
}

/// The value of variables whose names agree up to `at`.
Json value_json(std::span<const Variable> parts, std::size_t at, Integers style);

Json::Object members_json(std::span<const Variable> parts, std::size_t at, Integers style) {
  Json::Object members;
  while (!parts.empty()) {
    const std::size_t end = next_part(parts.front().name, at + 1);
    const std::string_view head = std::string_view(parts.front().name).substr(0, end);
    std::size_t count = 1;
    while (count < parts.size() && parts[count].name.starts_with(head) &&
           next_part(parts[count].name, at + 1) == end)
      ++count;
    members.emplace_back(head.substr(at), value_json(parts.first(count), end, style));
    parts = parts.subspan(count);
  }
  return members;
}

Json value_json(std::span<const Variable> parts, std::size_t at, Integers style) {
  const Variable& first = parts.front();
  if (at == first.name.size())
    return first.text.starts_with('[') ? channel_json(first.text, style) : scalar_json(first.text, style);
  Json::Object members = members_json(parts, at + 1, style);
  if (first.name[at] == '.') return members;
  Json::Array elements;
  for (auto& member : members) elements.push_back(std::move(member.second));
  return elements;
}

std::string missing_from(const std::set<std::string>& have, const std::set<std::string>& want) {
  std::string text;
  for (const std::string& entry : want)
    if (!have.contains(entry)) text += (text.empty() ? "" : ", ") + entry;
  return text.empty() ? "nothing" : text;
}

std::optional<std::string> difference_at(const std::string& path, const Json& expected, const Json& actual,
                                         Lists lists) {
  const auto strings_only = [](const Json& json) {
    return std::ranges::all_of(json.array(), &Json::is_string);
  };
  if (expected.is_object() && actual.is_object()) {
    for (const auto& [name, value] : expected.object()) {
      const std::string inner = path.empty() ? name : path + '.' + name;
      const Json* const other = actual.find(name);
      if (other == nullptr) return fmt::format("expected {} = {}, but it is missing", inner, value.compact());
      if (auto found = difference_at(inner, value, *other, lists)) return found;
    }
    return {};
  }
  const bool both_lists = expected.is_array() && actual.is_array();
  if (both_lists && lists == Lists::sets && strings_only(expected) && strings_only(actual)) {
    const auto as_set = [](const std::vector<std::string>& all) { return std::set(all.begin(), all.end()); };
    const auto want = as_set(expected.strings());
    const auto have = as_set(actual.strings());
    if (want == have) return {};
    return fmt::format("{}: missing {}; surplus {}", path, missing_from(have, want),
                       missing_from(want, have));
  }
  if (both_lists && expected.array().size() == actual.array().size()) {
    for (std::size_t i = 0; i < expected.array().size(); ++i)
      if (auto found =
              difference_at(fmt::format("{}[{}]", path, i), expected.array()[i], actual.array()[i], lists))
        return found;
    return {};
  }
  if (expected.compact() == actual.compact()) return {};
  if (const auto number = number_from(expected); number && number == number_from(actual)) return {};
  return fmt::format("expected {} = {}, got {}", path, expected.compact(), actual.compact());
}

}  // namespace

Json number_json(iolts::Rational number) {
  constexpr std::int64_t exact = std::int64_t{1} << 53;
  if (number.is_integer() && number.numerator() <= exact && number.numerator() >= -exact)
    return number.numerator();
  return number.text();
}

std::optional<iolts::Rational> number_from(const Json& json) {
  const std::string text = json.is_string() ? json.string() : json.compact();
  if (text == "true" || text == "false") return iolts::Rational(text == "true" ? 1 : 0);
  return iolts::Rational::parse(text);
}

Json scalar_json(const std::string& text, Integers style) {
  const auto number = iolts::Rational::parse(text);
  if (!number || !number->is_integer()) return text;
  return style == Integers::plain ? number_json(*number) : Json::Object{{"#bigint", text}};
}

bool is_local(const Variable& variable) { return variable.name.find('(') != std::string::npos; }

Json::Object nested(const std::vector<Variable>& variables, Integers style) {
  return members_json(variables, 0, style);
}

Json::Object snapshot_of(const std::vector<Variable>& variables, std::span<const std::string> names,
                         Integers style) {
  Json::Object snapshot;
  for (const std::string& name : names) {
    const auto belongs = [&](const Variable& variable) {
      return variable.name.starts_with(name) && next_part(variable.name, name.size()) == name.size();
    };
    const auto first = std::ranges::find_if(variables, belongs);
    if (first == variables.end()) {
      std::vector<std::string_view> known;
      for (const Variable& variable : variables)
        known.push_back(std::string_view(variable.name).substr(0, next_part(variable.name, 0)));
      throw InputError(fmt::format("the model has no global variable '{}'", name),
                       spelling_hint(name, known));
    }
    snapshot.emplace_back(
        name, value_json({first, std::find_if_not(first, variables.end(), belongs)}, name.size(), style));
  }
  return snapshot;
}

std::optional<std::string> difference(const Json& expected, const Json& actual, Lists lists) {
  return difference_at("", expected, actual, lists);
}

}  // namespace trawl::suite
