#include "lang/contract/times.hpp"

#include <date/date.h>
#include <fmt/core.h>

#include <algorithm>

namespace trawl::contract {
namespace {

struct Unit {
  std::string_view mark;
  std::string_view word;
  Time length;
};
constexpr std::array<Unit, 6> units{{{"d", "day", one_day},
                                     {"h", "hour", 3600 * one_second},
                                     {"m", "minute", 60 * one_second},
                                     {"s", "second", one_second},
                                     {"M", "month", 30 * one_day},
                                     {"Y", "year", 365 * one_day}}};

const Unit* unit_named(std::string_view text) {
  const std::string_view singular = text.substr(0, text.size() - (text.ends_with('s') ? 1 : 0));
  const auto* const found = std::ranges::find_if(
      units, [&](const Unit& unit) { return text == unit.mark || same_word(singular, unit.word); });
  return found == units.end() ? nullptr : found;
}

std::string_view take_while(std::string_view& text, bool (*wanted)(char)) {
  const std::string_view taken(text.begin(), std::ranges::find_if_not(text, wanted));
  text.remove_prefix(taken.size());
  while (text.starts_with(' ')) text.remove_prefix(1);
  return taken;
}

}  // namespace

bool is_unit(std::string_view word) { return unit_named(word) != nullptr; }

std::optional<Time> read_duration(std::string_view text) {
  take_while(text, [](char) { return false; });
  Time total = 0;
  do {
    const std::string_view number =
        take_while(text, [](char c) { return (c >= '0' && c <= '9') || c == '.'; });
    const Unit* const unit = unit_named(take_while(text, [](char c) { return c >= 'A'; }));
    const std::optional<Scaled> length = unit != nullptr ? scale_decimal(number, unit->length) : std::nullopt;
    if (!length || length->value > longest_duration - total) return {};
    total += length->value;
  } while (!text.empty());
  return total;
}

std::string duration_text(Time duration) {
  std::string text;
  for (const Unit& unit : {units[0], units[1], units[2]}) {
    if (duration >= unit.length) text.append(std::to_string(duration / unit.length)).append(unit.mark);
    duration %= unit.length;
  }
  return duration != 0 || text.empty() ? text + show_decimal(duration) + 's' : text;
}

std::optional<Span> read_absolute(std::string_view text) {
  constexpr std::size_t date_size = 10;
  const bool day_first = text.size() >= date_size && (text[2] == '-' || text[2] == '/') && text[5] == text[2];
  const std::string iso = day_first ? fmt::format("{}-{}-{}{}", text.substr(6, 4), text.substr(3, 2),
                                                  text.substr(0, 2), text.substr(date_size))
                                    : std::string(text);
  const std::optional<Time> time = parse_timestamp(iso, Offset::or_utc);
  if (!time) return {};
  return Span{*time, text.size() == date_size ? *time + one_day - one_second : *time};
}

bool on_date(const Condition& condition, Time now) {
  const auto day =
      date::floor<date::days>(date::sys_time<std::chrono::nanoseconds>{std::chrono::nanoseconds(now)});
  const date::year_month_day civil(day);
  const std::array<std::int64_t, 4> parts{
      date::weekday(day).iso_encoding(), static_cast<unsigned>(civil.day()),
      static_cast<unsigned>(civil.month()), static_cast<int>(civil.year())};
  const std::int64_t value = parts[static_cast<std::size_t>(condition.part)];
  return condition.low <= condition.high ? value >= condition.low && value <= condition.high
                                         : value >= condition.low || value <= condition.high;
}

}  // namespace trawl::contract
