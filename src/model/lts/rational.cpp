#include "model/lts/rational.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

namespace trawl::iolts {
namespace {

bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

bool take_minus(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

/// An unsigned decimal with an optional exponent. Throws ArithmeticError.
std::optional<Rational> parse_decimal(std::string_view text) {
  const Rational ten(10);
  Rational scale(1);
  if (const std::size_t e = text.find_first_of("eE"); e != std::string_view::npos) {
    std::string_view digits = text.substr(e + 1);
    const bool negative = take_minus(digits);
    std::uint64_t exponent = 0;
    if (!is_digits(digits) || std::from_chars(digits.begin(), digits.end(), exponent).ec != std::errc{})
      return {};
    scale = (negative ? Rational(1) / ten : ten).power(exponent);
    text = text.substr(0, e);
  }
  const std::size_t point = std::min(text.find('.'), text.size());
  const std::string_view whole = text.substr(0, point);
  const std::string_view fraction = point < text.size() ? text.substr(point + 1) : "0";
  if (!is_digits(whole) || !is_digits(fraction)) return {};

  Rational value;
  for (const char digit : whole) value = value * ten + Rational(digit - '0');
  // From the last digit on, the denominator never exceeds that of the result.
  Rational rest;
  for (auto digit = fraction.rbegin(); digit != fraction.rend(); ++digit)
    rest = Rational(*digit - '0') / ten + rest / ten;
  return (value + rest) * scale;
}

}  // namespace

Rational Rational::reduced(Wide numerator, Wide denominator) {
  if (denominator == 0) throw ArithmeticError("division by zero");
  if (denominator < 0) {
    numerator = -numerator;
    denominator = -denominator;
  }
  if (denominator != 1) {
    Wide divisor = denominator;
    for (Wide rest = numerator < 0 ? -numerator : numerator; rest != 0;)
      divisor = std::exchange(rest, divisor % rest);
    numerator /= divisor;
    denominator /= divisor;
  }
  constexpr Wide largest = std::numeric_limits<std::int64_t>::max();
  if (numerator > largest || numerator < -largest || denominator > largest)
    throw ArithmeticError("overflow: a numerator or denominator exceeds 2^63 - 1");
  Rational result(static_cast<std::int64_t>(numerator));
  result.denominator_ = static_cast<std::int64_t>(denominator);
  return result;
}

Rational operator+(Rational a, Rational b) {
  using Wide = Rational::Wide;
  return Rational::reduced(Wide{a.numerator_} * b.denominator_ + Wide{b.numerator_} * a.denominator_,
                           Wide{a.denominator_} * b.denominator_);
}

Rational operator-(Rational a, Rational b) {
  b.numerator_ = -b.numerator_;
  return a + b;
}

Rational operator*(Rational a, Rational b) {
  using Wide = Rational::Wide;
  return Rational::reduced(Wide{a.numerator_} * b.numerator_, Wide{a.denominator_} * b.denominator_);
}

Rational operator/(Rational a, Rational b) {
  using Wide = Rational::Wide;
  return Rational::reduced(Wide{a.numerator_} * b.denominator_, Wide{a.denominator_} * b.numerator_);
}

std::strong_ordering operator<=>(Rational a, Rational b) {
  using Wide = Rational::Wide;
  return Wide{a.numerator_} * b.denominator_ <=> Wide{b.numerator_} * a.denominator_;
}

Rational Rational::power(std::uint64_t exponent) const {
  Rational result(1);
  for (Rational square = *this; exponent != 0;) {
    if (exponent % 2 == 1) result = result * square;
    exponent /= 2;
    if (exponent != 0) square = square * square;
  }
  return result;
}

std::optional<Rational> Rational::parse(std::string_view text) {
  const bool negative = take_minus(text);
  const std::size_t slash = std::min(text.find('/'), text.size());
  try {
    const auto above = parse_decimal(text.substr(0, slash));
    const auto below = slash < text.size() ? parse_decimal(text.substr(slash + 1)) : Rational(1);
    if (!above || !below) return {};
    return negative ? Rational() - *above / *below : *above / *below;
  } catch (const ArithmeticError&) {
    return {};
  }
}

std::string Rational::text() const {
  std::int64_t other_factors = denominator_;
  for (const int factor : {2, 5})
    while (other_factors % factor == 0) other_factors /= factor;
  if (other_factors != 1) return std::to_string(numerator_) + '/' + std::to_string(denominator_);

  const std::int64_t size = numerator_ < 0 ? -numerator_ : numerator_;
  std::string digits = (numerator_ < 0 ? "-" : "") + std::to_string(size / denominator_);
  if (!is_integer()) digits += '.';
  for (Wide rest = size % denominator_; rest != 0; rest = rest * 10 % denominator_)
    digits += static_cast<char>('0' + rest * 10 / denominator_);
  return digits;
}

}  // namespace trawl::iolts
