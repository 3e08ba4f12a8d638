#include "base/time.hpp"

#include <date/date.h>
#include <fmt/core.h>

#include <algorithm>

namespace trawl {
namespace {

using Wide = unsigned __int128;

constexpr bool is_decimal_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// A position in a number or a date.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

  bool at_end() const { return at_ == end_; }
  bool at_digit() const { return at_ != end_ && is_decimal_digit(*at_); }
  unsigned digit() { return static_cast<unsigned>(*at_++ - '0'); }
  bool accept(char letter) { return at_ != end_ && *at_ == letter && (++at_, true); }

  /// Exactly `count` digits, for a value of at most `largest`.
  bool number(int count, unsigned largest, unsigned& value) {
    for (value = 0; count > 0 && at_digit(); --count) value = value * 10 + digit();
    return count == 0 && value <= largest;
  }

  /// The digits after a decimal point, to the nearest nanosecond.
  Nanoseconds fraction() {
    Nanoseconds value = 0;
    for (Nanoseconds weight = one_second / 10; weight > 0 && at_digit(); weight /= 10)
      value += digit() * weight;
    if (at_digit() && digit() >= 5) ++value;
    while (at_digit()) digit();
    return value;
  }

 private:
  const char* at_;
  const char* end_;
};

/// digits * 10^exponent. It keeps 25 digits: 19 can matter, and a unit of up to 10^13 must fit beside them.
struct Decimal {
  Wide digits = 0;
  std::int64_t exponent = 0;
  bool exact = true;

  void append(unsigned digit) {
    constexpr Wide full = Wide{1'000'000'000'000} * 1'000'000'000'000;
    if (digits < full) {
      digits = digits * 10 + digit;
    } else {
      ++exponent;
      exact = exact && digit == 0;
    }
  }
};

std::optional<Decimal> read_decimal(Scanner& in) {
  Decimal number;
  if (!in.at_digit()) return {};
  while (in.at_digit()) number.append(in.digit());
  if (in.accept('.')) {
    if (!in.at_digit()) return {};
    for (; in.at_digit(); --number.exponent) number.append(in.digit());
  }
  if (in.accept('e') || in.accept('E')) {
    const bool down = !in.accept('+') && in.accept('-');
    if (!in.at_digit()) return {};
    std::int64_t power = 0;
    while (in.at_digit()) power = std::min<std::int64_t>(power * 10 + in.digit(), INT32_MAX);
    number.exponent += down ? -power : power;
  }
  return in.at_end() ? std::optional(number) : std::nullopt;
}

std::optional<Nanoseconds> read_time_of_day(Scanner& in, Offset offset) {
  unsigned hour = 0;
  unsigned minute = 0;
  unsigned second = 0;
  Nanoseconds fraction = 0;
  if (!in.number(2, 23, hour) || !in.accept(':') || !in.number(2, 59, minute)) return {};
  if (in.accept(':')) {
    if (!in.number(2, 60, second)) return {};
    if (in.accept('.') || in.accept(',')) {
      if (!in.at_digit()) return {};
      fraction = in.fraction();
    }
  } else if (offset == Offset::required) {
    return {};
  }
  // A leap second is held at its start, so that time does not run backwards after it.
  return (hour * 3600 + minute * 60) * one_second +
         (second == 60 ? 60 * one_second : second * one_second + fraction);
}

std::optional<Nanoseconds> read_offset(Scanner& in, Offset offset) {
  if (in.accept('Z') || in.accept('z') || (in.at_end() && offset == Offset::or_utc)) return 0;
  const bool east = in.accept('+');
  unsigned hours = 0;
  unsigned minutes = 0;
  if ((!east && !in.accept('-')) || !in.number(2, 23, hours)) return {};
  if ((in.accept(':') || in.at_digit()) && !in.number(2, 59, minutes)) return {};
  return (east ? one_second : -one_second) * (hours * 3600 + minutes * 60);
}

}  // namespace

std::optional<Scaled> scale_decimal(std::string_view text, std::int64_t unit) noexcept {
  Scanner in(text);
  const bool negative = in.accept('-');
  std::optional<Decimal> number = read_decimal(in);
  if (!number) return {};
  // Cancelling the unit's zeros first spares most times a long division.
  for (; number->exponent < 0 && unit % 10 == 0; ++number->exponent) unit /= 10;
  Wide value = 0;
  if (__builtin_mul_overflow(number->digits, static_cast<Wide>(unit), &value)) return {};
  const Wide largest = Wide{INT64_MAX} + (negative ? 1 : 0);
  for (; number->exponent > 0 && value != 0 && value <= largest; --number->exponent) value *= 10;
  bool round_up = false;
  for (; number->exponent < 0 && (value != 0 || round_up); ++number->exponent, value /= 10) {
    round_up = value % 10 >= 5;
    number->exact = number->exact && value % 10 == 0;
  }
  value += round_up ? 1 : 0;
  if (value > largest) return {};
  return Scaled{static_cast<std::int64_t>(negative ? 0 - value : value), number->exact};
}

std::optional<Nanoseconds> parse_timestamp(std::string_view text, Offset offset) noexcept {
  // date::parse() goes through a stream, and would take longer than all the rest of an event.
  Scanner in(text);
  unsigned year = 0;
  unsigned month = 0;
  unsigned day = 0;
  if (!in.number(4, 2261, year) || year < 1678 || !in.accept('-') || !in.number(2, 12, month) ||
      !in.accept('-') || !in.number(2, 31, day))
    return {};
  const date::year_month_day civil{date::year(static_cast<int>(year)), date::month(month), date::day(day)};
  if (!civil.ok()) return {};
  const Nanoseconds midnight = std::chrono::nanoseconds(date::sys_days(civil).time_since_epoch()).count();
  if (in.at_end() && offset == Offset::or_utc) return midnight;
  if (!in.accept('T') && !in.accept('t') && !in.accept(' ')) return {};
  const std::optional<Nanoseconds> local = read_time_of_day(in, offset);
  const std::optional<Nanoseconds> ahead = local ? read_offset(in, offset) : std::nullopt;
  if (!ahead || !in.at_end()) return {};
  return midnight + *local - *ahead;
}

std::string show_timestamp(Nanoseconds time) {
  const Nanoseconds rest = time % one_second;
  const date::sys_seconds moment{std::chrono::seconds(time / one_second - (rest < 0 ? 1 : 0))};
  const date::sys_days midnight = date::floor<date::days>(moment);
  const date::year_month_day civil(midnight);
  const std::int64_t second = (moment - midnight).count();
  // A monitor writes one for each event, and formatting took longer than judging.
  std::string text = "0000-00-00T00:00:00";
  const auto put = [&text](std::size_t last, std::int64_t value) {
    for (; value > 0; value /= 10) text[last--] = static_cast<char>('0' + value % 10);
  };
  put(3, static_cast<int>(civil.year()));
  put(6, static_cast<unsigned>(civil.month()));
  put(9, static_cast<unsigned>(civil.day()));
  put(12, second / 3600);
  put(15, second / 60 % 60);
  put(18, second % 60);
  if (rest != 0) text += show_decimal(rest < 0 ? rest + one_second : rest).substr(1);
  return text += 'Z';
}

std::string show_decimal(Nanoseconds time, Nanoseconds unit) {
  const auto divisor = static_cast<std::uint64_t>(unit);
  const std::uint64_t size =
      time < 0 ? 0 - static_cast<std::uint64_t>(time) : static_cast<std::uint64_t>(time);
  std::string text = fmt::format("{}{}", time < 0 ? "-" : "", size / divisor);
  std::uint64_t rest = size % divisor;
  if (rest != 0) text += '.';
  // A fraction of a minute or an hour may not end: stop at a tenth of a nanosecond.
  for (std::uint64_t weight = divisor; rest != 0 && weight > 0; weight /= 10, rest %= divisor) {
    rest *= 10;
    text += static_cast<char>('0' + rest / divisor);
  }
  return text;
}

}  // namespace trawl
