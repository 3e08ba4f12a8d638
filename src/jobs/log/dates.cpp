#include "jobs/log/dates.hpp"

#include <fmt/core.h>

#include <ctime>

namespace trawl::logs {
namespace {

constexpr const char* day_formats[] = {"%Y-%m-%d", "%Y/%m/%d",  "%d.%m.%Y",    "%d %b %Y",
                                       "%d-%b-%Y", "%b %d, %Y", "%a, %d %b %Y"};
constexpr const char* hour_formats[] = {" %I:%M:%S %p", " %I:%M %p", " %H:%M:%S", "T%H:%M:%S", " %H:%M", ""};

/// `rest` is what strptime() has left: a fraction of a second and a zone, or nothing.
std::optional<Nanoseconds> completed(const std::tm& parts, std::string rest) {
  std::erase(rest, ' ');
  if (rest.ends_with("UTC") || rest.ends_with("GMT")) rest.resize(rest.size() - 3);
  const std::optional<Nanoseconds> time = parse_timestamp(
      fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}", parts.tm_year + 1900, parts.tm_mon + 1,
                  parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec, rest),
      Offset::or_utc);
  return time ? std::optional(*time - parts.tm_gmtoff * one_second) : std::nullopt;
}

}  // namespace

std::optional<Nanoseconds> read_date(std::string_view text, const std::string& format) {
  if (format.empty())
    if (const std::optional<Nanoseconds> time = parse_timestamp(text, Offset::or_utc)) return time;
  const std::string whole(text);
  if (!format.empty()) {
    std::tm parts{.tm_mday = 1, .tm_year = 70};
    const char* const rest = ::strptime(whole.c_str(), format.c_str(), &parts);
    return rest != nullptr ? completed(parts, rest) : std::nullopt;
  }
  for (const char* const day_format : day_formats) {
    std::tm day{};
    const char* const after_day = ::strptime(whole.c_str(), day_format, &day);
    if (after_day == nullptr) continue;
    for (const char* const hour_format : hour_formats) {
      std::tm parts = day;
      const char* const rest = ::strptime(after_day, hour_format, &parts);
      // What follows the minutes or the day is no fraction of a second.
      if (rest == nullptr ||
          ((*rest == '.' || *rest == ',') && !std::string_view(hour_format).ends_with("%S")))
        continue;
      if (const std::optional<Nanoseconds> time = completed(parts, rest)) return time;
    }
  }
  return {};
}

std::optional<Scaled> scale_cell(std::string_view text, std::int64_t unit) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::size_t comma = text.find(',');
  if (comma == text.npos) return scale_decimal(text, unit);
  if (text.size() - comma == std::string_view(",234").size() && !text.starts_with("0,")) return {};
  return scale_decimal(std::string(text).replace(comma, 1, "."), unit);
}

}  // namespace trawl::logs
