#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace trawl::logs {

/// What a monitor may want to know of an event.
enum class Field : std::uint8_t { time, key, event, from, to, args, status };
inline constexpr std::size_t field_count = 7;
[[nodiscard]] constexpr std::size_t number_of(Field field) { return static_cast<std::size_t>(field); }

enum class Format : std::uint8_t { automatic, text, jsonl, csv, xes, otlp };
inline constexpr const char* format_names[] = {"auto", "text", "jsonl", "csv", "xes", "otlp"};

/// What the user says about how the logs are written.
struct LogOptions {
  Format format = Format::automatic;
  /// By Field, where it is. An empty path says that the log has no such field.
  std::array<std::optional<std::string>, field_count> paths;
  std::optional<Nanoseconds> stated_unit;  ///< of times that are numbers
  std::string time_format;                 ///< for strptime()
  std::map<std::string, std::string, std::less<>> renamed;
  std::vector<std::string> hidden;  ///< patterns for the events to leave out

  [[nodiscard]] Nanoseconds unit() const { return stated_unit.value_or(one_second); }
  /// These take NAME=PATH and OLD=NEW, and throw InputError.
  void add_field(const std::string& text);
  void add_renaming(const std::string& text);
};

}  // namespace trawl::logs
