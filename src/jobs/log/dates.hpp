#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.hpp"

namespace trawl::logs {

/// A date, perhaps with a time of day and a zone; without a zone it is in UTC. `format` is for strptime().
/// If that is empty, only forms are read in which the day cannot be taken for the month.
[[nodiscard]] std::optional<Nanoseconds> read_date(std::string_view text, const std::string& format);

/// As scale_decimal(), for a cell of a table, which may have a plus sign or a decimal comma. "1,234" is
/// nothing, since it may be a thousand times more.
[[nodiscard]] std::optional<Scaled> scale_cell(std::string_view text, std::int64_t unit);

}  // namespace trawl::logs
