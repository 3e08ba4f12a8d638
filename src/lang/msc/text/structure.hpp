// The tree of states, as the parser builds and judges it.

#pragma once

#include "lang/msc/chart.hpp"

namespace trawl::msc {

/// Of the state `parent`, or of a task.
Index add_region(Chart& chart, Index parent);
Index add_state(Chart& chart, ChartState state);

/// Fills in End::left and End::entered. Returns what is wrong with the move, or nothing.
[[nodiscard]] std::string plan_move(const Chart& chart, End& end);

void add_warnings(Chart& chart);

}  // namespace trawl::msc
