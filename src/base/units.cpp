#include "base/units.hpp"

#include <fmt/core.h>

#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

namespace trawl {
namespace {

/// Takes a number without sign from the front of `text`.
template <class Number>
std::optional<Number> take_quantity(std::string_view& text) {
  if (text.empty() || (std::isdigit(static_cast<unsigned char>(text[0])) == 0 && text[0] != '.')) return {};
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return {};
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

/// Takes letters and blanks from the front of `text`, and returns the letters in lower case.
std::string take_unit(std::string_view& text) {
  std::string unit;
  for (; !text.empty(); text.remove_prefix(1)) {
    const auto letter = static_cast<unsigned char>(text[0]);
    if (letter == ' ') continue;
    if (std::isalpha(letter) == 0) break;
    unit += static_cast<char>(std::tolower(letter));
  }
  return unit;
}

std::optional<Seconds> parse_clock_time(std::string_view text) {
  double days = 0;
  if (text.find('-') != std::string_view::npos) {
    const auto number = take_quantity<std::uint32_t>(text);
    if (!number || !text.starts_with('-')) return {};
    text.remove_prefix(1);
    days = *number;
  }
  double seconds = 0;
  for (int field = 0; field < 3; ++field) {
    const auto number = take_quantity<std::uint32_t>(text);
    if (!number || (field < 2 ? !text.starts_with(':') : !text.empty())) return {};
    if (field < 2) text.remove_prefix(1);
    seconds = 60 * seconds + *number;
  }
  return Seconds(86400 * days + seconds);
}

}  // namespace

std::optional<std::uint64_t> parse_count(std::string_view text) {
  std::string digits;
  for (std::size_t i = 0; i < text.size(); ++i) {
    // Only where thousands are grouped: "1,5" is no count.
    const bool groups = (text[i] == ',' || text[i] == '_') && i > 0 && (text.size() - i) % 4 == 0;
    if (!groups) digits += text[i];
  }
  text = digits;
  if (text.find_first_of("eE") == std::string_view::npos) {
    const auto count = take_quantity<std::uint64_t>(text);
    return text.empty() ? count : std::nullopt;
  }
  const auto count = take_quantity<double>(text);
  if (!count || !text.empty() || *count >= 0x1p64 || *count != std::floor(*count)) return {};
  return static_cast<std::uint64_t>(*count);
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  auto bytes = take_quantity<double>(text);
  const std::string unit = take_unit(text);
  if (!bytes || !text.empty()) return {};
  if (!unit.empty() && unit != "b") {
    const std::size_t power = std::string_view("kmgtp").find(unit[0]);
    const std::string rest = unit.substr(1);
    if (power == std::string_view::npos || (!rest.empty() && rest != "b" && rest != "ib")) return {};
    *bytes = std::ldexp(*bytes, 10 * static_cast<int>(power + 1));
  }
  if (*bytes >= 0x1p63) return {};
  return static_cast<std::uint64_t>(*bytes);
}

std::optional<Seconds> parse_duration(std::string_view text) {
  if (text.find(':') != std::string_view::npos) return parse_clock_time(text);
  // Far enough for any run, and near enough that nanosecond clocks do not overflow.
  constexpr double longest = 1e9;
  double seconds = 0;
  for (bool first = true; first || !text.empty(); first = false) {
    const auto number = take_quantity<double>(text);
    const std::string unit = take_unit(text);
    const double scale = unit == "ms"                                             ? 0.001
                         : unit == "s" || (unit.empty() && first && text.empty()) ? 1
                         : unit == "m" || unit == "min"                           ? 60
                         : unit == "h"                                            ? 3600
                         : unit == "d"                                            ? 86400
                                                                                  : 0;
    if (!number || scale == 0) return {};
    seconds += *number * scale;
  }
  if (seconds > longest) return {};
  return Seconds(seconds);
}

std::string show_count(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t at = digits.size(); at > 3;) digits.insert(at -= 3, 1, ',');
  return digits;
}

std::string show_count(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", show_count(count), noun, count == 1 ? "" : "s");
}

std::string show_size(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double size = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; size >= 1024; ++unit) size /= 1024;
  return fmt::format("{:.{}f} {}", size, size < 100 ? 1 : 0, units[unit]);
}

std::string show_duration(Seconds duration) {
  if (duration.count() < 60) return fmt::format("{:.{}f} s", duration.count(), duration.count() < 10 ? 2 : 1);
  const auto whole = static_cast<std::uint64_t>(duration.count());
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

}  // namespace trawl
