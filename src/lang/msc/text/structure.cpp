#include "lang/msc/text/structure.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace trawl::msc {
namespace {

/// The state and those around it, from the outside in.
std::vector<Index> lineage(const Chart& chart, Index state) {
  std::vector<Index> chain;
  for (; state != none; state = chart.parent(state)) chain.push_back(state);
  std::ranges::reverse(chain);
  return chain;
}

/// Marks what is entered on the way down from `state` to the end of `path`.
void mark_entered(const Chart& chart, Index state, const std::vector<Index>& path,
                  std::vector<bool>& entered) {
  entered[state] = true;
  for (const Index region : chart.states[state].regions) {
    const auto next = std::ranges::find(path, region, [&](Index one) { return chart.states[one].region; });
    mark_entered(chart, next != path.end() ? *next : chart.regions[region].states.front(), path, entered);
  }
}

bool hides(const Chart& chart, const Rule& earlier, const Rule& later) {
  const auto is_wider = [&](const End& wide, const End& narrow) {
    return wide.task == none ||
           (wide.task == narrow.task && std::ranges::count(lineage(chart, narrow.source), wide.source) != 0);
  };
  return !earlier.guard && earlier.event == later.event && earlier.timer == later.timer &&
         std::ranges::equal(earlier.ends, later.ends, is_wider);
}

}  // namespace

Index add_region(Chart& chart, Index parent) {
  const auto index = static_cast<Index>(chart.regions.size());
  chart.regions.push_back({parent});
  if (parent != none) chart.states[parent].regions.push_back(index);
  return index;
}

Index add_state(Chart& chart, ChartState state) {
  const auto index = static_cast<Index>(chart.states.size());
  chart.regions[state.region].states.push_back(index);
  if (Task& task = chart.tasks[state.task]; state.is_final && state.region == task.region)
    task.has_final = true;
  chart.states.push_back(std::move(state));
  return index;
}

std::string plan_move(const Chart& chart, End& end) {
  if (end.target == none) return "";
  if (chart.states[end.source].is_final)
    return chart.state_name(end.source) + " is final, and cannot be left";
  const std::vector<Index> from = lineage(chart, end.source), to = lineage(chart, end.target);
  std::size_t level = 0;
  while (level + 1 < std::min(from.size(), to.size()) && from[level] == to[level]) ++level;
  end.left = from[level];
  end.entered = to[level];
  if (chart.states[end.left].region == chart.states[end.entered].region) return "";
  return fmt::format("{} and {} lie in regions side by side, and no move leads across",
                     chart.state_name(end.source), chart.state_name(end.target));
}

void add_warnings(Chart& chart) {
  std::vector<bool> entered(chart.states.size());
  for (const Task& task : chart.tasks)
    mark_entered(chart, chart.regions[task.region].states.front(), {}, entered);
  bool fails = std::ranges::any_of(chart.events, &EventType::strict);
  for (auto rule = chart.rules.begin(); rule != chart.rules.end(); ++rule) {
    fails = fails || can_fail(rule->action);
    for (const End& end : rule->ends)
      if (end.target != none) mark_entered(chart, end.entered, lineage(chart, end.target), entered);
    const auto hider = std::find_if(chart.rules.begin(), rule,
                                    [&](const Rule& earlier) { return hides(chart, earlier, *rule); });
    if (hider != rule)
      chart.warnings.push_back(
          {rule->place, fmt::format("this rule never fires: the one on line {} comes first, and has no guard",
                                    hider->place.line)});
  }
  for (Index state = 0; state < chart.states.size(); ++state) {
    fails = fails || can_fail(chart.states[state].entry) || can_fail(chart.states[state].exit);
    if (!entered[state])
      chart.warnings.push_back({chart.states[state].place, "no rule enters " + chart.state_name(state)});
  }
  if (!fails)
    chart.warnings.push_back(
        {chart.place, chart.name + " has no `fail` and no `strict`, so it checks nothing"});
}

}  // namespace trawl::msc
