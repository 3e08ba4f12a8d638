#include "lang/bpel/run/clock.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <string_view>

#include "base/xml/path.hpp"

namespace trawl::bpel {
namespace {

constexpr double minute_seconds = 60, hour_seconds = 3'600, day_seconds = 86'400;

std::int64_t milliseconds_in(double seconds) {
  return std::llround(std::clamp(seconds, -1e14, 1e14) * 1'000);
}

/// Takes a number, and returns it with the character that follows.
std::pair<double, char> take_amount(std::string_view& text) {
  const std::size_t size = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::pair taken(size == 0 ? 0 : xml::number_value(text.substr(0, size)),
                        size < text.size() ? text[size] : '\0');
  text.remove_prefix(std::min(size + 1, text.size()));
  return taken;
}

}  // namespace

std::int64_t length_of(const std::string& duration) {
  double seconds = 0;
  bool is_time = false;
  for (std::string_view rest = duration; !rest.empty() && !duration.starts_with('-');) {
    const auto [amount, unit] = take_amount(rest);
    is_time = is_time || unit == 'T';
    seconds += amount * (unit == 'Y'   ? 365 * day_seconds
                         : unit == 'M' ? (is_time ? minute_seconds : 30 * day_seconds)
                         : unit == 'D' ? day_seconds
                         : unit == 'H' ? hour_seconds
                                       : 1);
  }
  return milliseconds_in(seconds);
}

std::int64_t age_at(const std::string& deadline) {
  using namespace std::chrono;
  if (deadline.starts_with('-')) return 0;
  std::string_view rest = deadline;
  const auto years = static_cast<int>(std::min(take_amount(rest).first, 32'000.0));
  const auto months = static_cast<unsigned>(take_amount(rest).first);
  auto [amount, mark] = take_amount(rest);
  const days whole =
      sys_days(year(years) / month(months) / day(static_cast<unsigned>(amount))) - sys_days(2026y / 1 / 1);
  double total = static_cast<double>(whole.count()) * day_seconds;
  if (mark == 'T') {
    for (const double unit : {hour_seconds, minute_seconds, 1.0}) {
      std::tie(amount, mark) = take_amount(rest);
      total += amount * unit;
    }
  }
  for (const double unit : {hour_seconds, minute_seconds})
    total += take_amount(rest).first * unit * (mark == '-' ? 1 : -1);
  return milliseconds_in(total);
}

}  // namespace trawl::bpel
