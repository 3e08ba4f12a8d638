#pragma once

#include "jobs/common/session.hpp"
#include "jobs/monitor/options.hpp"

namespace trawl {

inline constexpr std::uint64_t default_remembered_ends = UINT64_MAX;

/// Writes a line for each event of the logs, and returns the exit code. An instance that has ended is told
/// from a new one until at least `remembered_ends` others have.
[[nodiscard]] int monitor_contract(Session& session, const MonitorOptions& options,
                                   std::uint64_t remembered_ends);

}  // namespace trawl
