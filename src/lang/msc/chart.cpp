#include "lang/msc/chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace trawl::msc {
namespace {

constexpr std::array<std::pair<std::string_view, Time>, 7> time_units{{{"d", 24 * (3600 * one_second)},
                                                                       {"h", 3600 * one_second},
                                                                       {"min", 60 * one_second},
                                                                       {"s", one_second},
                                                                       {"ms", 1'000'000},
                                                                       {"us", 1000},
                                                                       {"ns", 1}}};

}  // namespace

std::string Chart::type_name(Type type) const {
  return type < first_record ? std::array{"bool", "int", "decimal", "string"}[type]
                             : records[type - first_record].name;
}

void Chart::refuse_externs() const {
  for (const Function& function : functions)
    if (!function.body)
      throw InputError({.place = function.place,
                        .message = fmt::format("'{}' is an extern, which only a generated monitor can call",
                                               function.name)});
}

bool can_fail(const Block& block) {
  return std::ranges::any_of(block, [](const Statement& one) {
    return one.kind == Statement::Kind::fail || can_fail(one.then) || can_fail(one.otherwise);
  });
}

bool only_forbids(const Chart& chart) {
  const auto enters_failure = [&chart](const End& end) {
    return end.target != none && can_fail(chart.states[end.target].entry);
  };
  return std::ranges::all_of(chart.rules, [&](const Rule& rule) {
    return rule.event == none || can_fail(rule.action) || std::ranges::any_of(rule.ends, enters_failure);
  });
}

std::string duration_text(Time duration) {
  const auto* const unit = std::find_if(time_units.begin() + (duration == 0 ? 3 : 0), time_units.end(),
                                        [duration](const auto& one) { return duration % one.second == 0; });
  return fmt::format("{}{}", duration / unit->second, unit->first);
}

std::optional<Time> read_duration(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  for (const auto& [name, length] : time_units)
    if (const auto scaled = scale_decimal(text.substr(0, digits), length);
        text.substr(digits) == name && scaled && scaled->exact)
      return scaled->value;
  return {};
}

std::string quoted(std::string_view text) {
  constexpr std::string_view special = "\n\t\r\"\\", letters = "ntr\"\\";
  std::string out = "\"";
  for (const char c : text) {
    if (special.find(c) != special.npos) out += '\\';
    out += special.find(c) != special.npos ? letters[special.find(c)] : c;
  }
  return out += '"';
}

}  // namespace trawl::msc
