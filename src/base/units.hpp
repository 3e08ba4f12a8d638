#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace trawl {

using Seconds = std::chrono::duration<double>;

/// "1000000", "1,000,000" or "1e6".
[[nodiscard]] std::optional<std::uint64_t> parse_count(std::string_view text);
/// "8G", "1.5GiB", "200mb" or a number of bytes. Every unit is a power of 1024.
[[nodiscard]] std::optional<std::uint64_t> parse_size(std::string_view text);
/// "90" (seconds), "250ms", "10m", "1h30m", "2d", or "[D-]HH:MM:SS" as schedulers write it.
[[nodiscard]] std::optional<Seconds> parse_duration(std::string_view text);

/// "1,234,567"
[[nodiscard]] std::string show_count(std::uint64_t count);
/// "1 state", "1,234 states"
[[nodiscard]] std::string show_count(std::uint64_t count, std::string_view noun);
/// "12.3 MiB"
[[nodiscard]] std::string show_size(std::uint64_t bytes);
/// "0.02 s", "12.3 s", "4 min 05 s", "2 h 07 min"
[[nodiscard]] std::string show_duration(Seconds duration);

}  // namespace trawl
