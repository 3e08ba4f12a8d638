#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace trawl {

using Nanoseconds = std::int64_t;
inline constexpr Nanoseconds one_second = 1'000'000'000;

struct Scaled {
  std::int64_t value = 0;  ///< the nearest whole number
  bool exact = true;
};

/// A decimal number such as "-12.5" or "1.25e3", times `unit`, without floating point. Nothing if the text is
/// no such number, or the result needs more than 64 bits.
[[nodiscard]] std::optional<Scaled> scale_decimal(std::string_view text, std::int64_t unit) noexcept;

enum class Offset : std::uint8_t {
  required,  ///< as in RFC 3339
  or_utc,    ///< as in ISO 8601, where the offset, the seconds or the whole time of day may be left out
};

/// "2024-05-01T12:00:00.25+02:00", as time since 1970. Nothing if it is malformed, or outside 1678 to 2261.
[[nodiscard]] std::optional<Nanoseconds> parse_timestamp(std::string_view text,
                                                         Offset offset = Offset::required) noexcept;

/// "2024-05-01T10:00:00.25Z"
[[nodiscard]] std::string show_timestamp(Nanoseconds time);
/// `time / unit` as a decimal number such as "12.5", from which scale_decimal() gets `time` back.
[[nodiscard]] std::string show_decimal(Nanoseconds time, Nanoseconds unit = one_second);

}  // namespace trawl
