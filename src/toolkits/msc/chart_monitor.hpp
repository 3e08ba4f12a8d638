#pragma once

#include "jobs/common/session.hpp"
#include "jobs/monitor/options.hpp"
#include "toolkits/msc/chart_events.hpp"

namespace trawl::msc {

struct ChartMonitorOptions {
  bool wall_clock = false;
  bool expire_at_end = false;
  std::optional<Time> reorder;
  std::uint32_t history = 16;
  std::optional<std::uint64_t> max_instances;
  std::string scenario_file;
};

/// Prints a line for each failure, and returns the exit code.
[[nodiscard]] int monitor_charts(Session& session, const MonitorOptions& common,
                                 const ChartMonitorOptions& options);

}  // namespace trawl::msc
