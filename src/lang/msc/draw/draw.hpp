#pragma once

#include "lang/msc/scenario.hpp"

namespace trawl::msc {

[[nodiscard]] std::string chart_svg(const Chart& chart);
[[nodiscard]] std::string chart_mermaid(const Chart& chart);
/// The statecharts, for Graphviz.
[[nodiscard]] std::string chart_dot(const Chart& chart);

[[nodiscard]] std::string run_svg(const Chart& chart, const std::string& title, const Playback& run);
[[nodiscard]] std::string run_mermaid(const Chart& chart, const Playback& run);

/// Whether some message has a party that is no task.
[[nodiscard]] bool has_others(const Chart& chart);
[[nodiscard]] bool has_others(const Playback& run);

}  // namespace trawl::msc
