#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace trawl::iolts {

/// Overflow or division by zero.
class ArithmeticError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An exact fraction in lowest terms, so that equal numbers have equal bytes. An operation whose result does
/// not fit in two 64-bit integers throws ArithmeticError.
class Rational {
 public:
  constexpr Rational() = default;
  constexpr explicit Rational(std::int64_t whole) : numerator_(whole) {}

  /// "12", "-1.5", "2.5e3" or "1/3". Nothing if the text is no such number, or does not fit.
  [[nodiscard]] static std::optional<Rational> parse(std::string_view text);
  /// A decimal if that is finite, else "p/q". parse() reads it back.
  [[nodiscard]] std::string text() const;

  [[nodiscard]] bool is_integer() const noexcept { return denominator_ == 1; }
  [[nodiscard]] std::int64_t numerator() const noexcept { return numerator_; }
  [[nodiscard]] Rational power(std::uint64_t exponent) const;

  friend Rational operator+(Rational a, Rational b);
  friend Rational operator-(Rational a, Rational b);
  friend Rational operator*(Rational a, Rational b);
  friend Rational operator/(Rational a, Rational b);
  friend std::strong_ordering operator<=>(Rational a, Rational b);
  friend bool operator==(Rational, Rational) = default;

 private:
  __extension__ using Wide = __int128;
  [[nodiscard]] static Rational reduced(Wide numerator, Wide denominator);

  std::int64_t numerator_ = 0;
  std::int64_t denominator_ = 1;
};

}  // namespace trawl::iolts
