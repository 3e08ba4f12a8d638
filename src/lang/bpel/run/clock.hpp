// The time of a scripted run, in milliseconds.

#pragma once

#include <cstdint>
#include <string>

namespace trawl::bpel {

/// Of a valid `xsd:duration`. A month has 30 days and a year 365, and what is negative counts as zero.
[[nodiscard]] std::int64_t length_of(const std::string& duration);
/// From the start of an instance to a valid `xsd:dateTime` or `xsd:date`. So that no result depends on the
/// day, each instance starts as the year 2026 begins in UTC, which is also the zone of a time that has none.
[[nodiscard]] std::int64_t age_at(const std::string& deadline);

}  // namespace trawl::bpel
