#pragma once

#include "lang/contract/contract.hpp"

namespace trawl::contract {

inline constexpr Time one_day = 86'400 * one_second;
inline constexpr Time longest_duration = 200 * 365 * one_day;

/// "7d", "1 day 12 hours". Nothing if it is malformed or above longest_duration.
[[nodiscard]] std::optional<Time> read_duration(std::string_view text);
[[nodiscard]] bool is_unit(std::string_view word);
/// "7d1s"
[[nodiscard]] std::string duration_text(Time duration);

/// An absolute time, or the whole of a day.
struct Span {
  Time first;
  Time last;
};
/// "dd-mm-yyyy hh:mm:ss", "dd/mm/yyyy" or ISO 8601.
[[nodiscard]] std::optional<Span> read_absolute(std::string_view text);

/// Whether a Condition::Kind::date holds at this time.
[[nodiscard]] bool on_date(const Condition& condition, Time now);

[[nodiscard]] constexpr Time later_by(Time time, Time duration) {
  return time > never - duration ? never : time + duration;
}

}  // namespace trawl::contract
