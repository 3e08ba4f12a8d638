// Mermaid and Graphviz.

#include <fmt/core.h>

#include "base/markup.hpp"
#include "lang/msc/draw/draw.hpp"

namespace trawl::msc {
namespace {

std::string mermaid_text(std::string_view text) {
  std::string out;
  for (const char c : well_formed(text))
    out += std::string_view("#;:<>&\"%{}`\\$\n\r").find(c) == std::string_view::npos
               ? std::string(1, c)
               : fmt::format("#{};", int{c});
  return out;
}

/// A task's name could be one of Mermaid's keywords.
std::string participant(Index task) { return task == none ? "other" : fmt::format("t{}", task); }

std::string participants(const Chart& chart, bool others) {
  std::string text = "sequenceDiagram\n";
  for (Index task = 0; task < chart.tasks.size(); ++task)
    text += fmt::format("  participant {} as {}\n", participant(task), chart.tasks[task].name);
  return others ? text + "  participant other as *\n" : text;
}

void write_region(const Chart& chart, Index region, const std::string& label, std::string& text) {
  text += fmt::format("subgraph cluster_r{0} {{\nlabel={1};\nr{0} [shape=point];\nr{0} -> s{2};\n", region,
                      dot_text(label), chart.regions[region].states.front());
  for (const Index index : chart.regions[region].states) {
    const ChartState& state = chart.states[index];
    text += fmt::format("s{} [label={}{}{}];\n", index,
                        dot_text(state.is_implicit ? chart.state_name(index) : state.name),
                        state.is_final ? ", peripheries=2" : "", can_fail(state.entry) ? ", color=red" : "");
    for (const Index part : state.regions) {
      write_region(chart, part, "in " + state.name, text);
      text += fmt::format("s{} -> r{} [style=dashed, arrowhead=none];\n", index, part);
    }
  }
  text += "}\n";
}

}  // namespace

std::string chart_mermaid(const Chart& chart) {
  std::string text = participants(chart, has_others(chart));
  for (const Rule& rule : chart.rules) {
    const std::string first = participant(rule.ends.front().task);
    text += rule.ends.size() == 2 ? fmt::format("  {}->>{}: {}\n", first, participant(rule.ends[1].task),
                                                mermaid_text(rule.label))
                                  : fmt::format("  Note over {}: {}\n", first,
                                                mermaid_text(rule.label.empty() ? "[true]" : rule.label));
    for (const End& end : rule.ends)
      if (end.target != none && !chart.states[end.target].is_implicit)
        text += fmt::format("  Note over {}: {} to {}\n", participant(end.task),
                            chart.states[end.source].name, chart.states[end.target].name);
  }
  return text;
}

std::string run_mermaid(const Chart& chart, const Playback& run) {
  std::string text = participants(chart, has_others(run));
  for (const auto& [time, message, label, ignored] : run.moments)
    text += message.event == none
                ? fmt::format("  Note over t0: {} fail {}\n", duration_text(time), mermaid_text(label))
                : fmt::format("  {}{}{}: {} {}\n", participant(message.from), ignored ? "--x" : "->>",
                              participant(message.to), duration_text(time), mermaid_text(label));
  return text;
}

std::string chart_dot(const Chart& chart) {
  std::string text = fmt::format("digraph {} {{\nnode [shape=box, style=rounded];\n", dot_text(chart.name));
  for (const Task& task : chart.tasks) write_region(chart, task.region, task.name, text);
  for (const Rule& rule : chart.rules)
    for (const End& end : rule.ends)
      if (const char* const mark = rule.ends.size() == 1      ? ""
                                   : &end == rule.ends.data() ? "!"
                                                              : "?";
          end.task != none)
        text += fmt::format("s{} -> s{} [label={}{}];\n", end.source,
                            end.target != none ? end.target : end.source, dot_text(mark + rule.label),
                            end.target != none ? "" : ", style=dotted");
  return text + "}\n";
}

}  // namespace trawl::msc
