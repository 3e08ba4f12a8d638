// Every label has a row to itself, and the states of one row lie in lanes of their own. So nothing overlaps.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "lang/msc/draw/canvas.hpp"
#include "lang/msc/draw/draw.hpp"

namespace trawl::msc {
namespace {

constexpr int row_height = 30;
constexpr int lane_padding = 44;

/// Writes lines from the top `y` on, and returns the top of what follows.
int write_label(Canvas& canvas, int x, int y, std::string_view label, const char* style) {
  for (const std::string& line : Canvas::wrapped(label))
    canvas.text(x, std::exchange(y, y + Canvas::line_height), line, style);
  return y;
}

class ChartPicture {
 public:
  explicit ChartPicture(const Chart& chart)
      : chart_(chart),
        lanes_(chart.regions.size()),
        tops_(chart.states.size(), -1),
        bottoms_(chart.states.size()) {}

  std::string draw() {
    canvas_.text(Canvas::margin, Canvas::margin, "assertion " + chart_.name);
    y_ = Canvas::margin + row_height;
    int x = Canvas::margin;
    for (const Task& task : chart_.tasks) {
      x += lay_out(task.region, x, std::max(width(task.region), Canvas::width_of(task.name) + lane_padding));
      canvas_.box(lanes_[task.region].x, y_, task.name, "task");
    }
    others_x_ = x + lane_padding;
    if (has_others(chart_)) canvas_.box(others_x_, y_, "*", "task");
    const int top = y_;
    std::vector<Index> first;
    for (const Task& task : chart_.tasks) first.push_back(chart_.regions[task.region].states.front());
    y_ += row_height;
    place(first);
    for (const Rule& rule : chart_.rules) draw_rule(rule);
    for (Index state = 0; state < chart_.states.size(); ++state) place({state});
    draw_lines(top);
    draw_variables();
    return canvas_.finish(chart_.name);
  }

 private:
  struct Lane {
    int x = 0, left = 0, right = 0;
    Index last = none;  ///< the state that was drawn last in it
  };

  int width(Index region) const {
    int widest = 0;
    for (const Index state : chart_.regions[region].states) {
      int inner = 0;
      for (const Index part : chart_.states[state].regions) inner += width(part);
      widest = std::max({widest, inner, Canvas::width_of(chart_.states[state].name) + lane_padding});
    }
    return widest;
  }

  int lay_out(Index region, int left, int room) {
    lanes_[region] = {left + room / 2, left, left + room};
    for (const Index state : chart_.regions[region].states) {
      int x = left + room / 2;
      for (const Index part : chart_.states[state].regions) x -= width(part) / 2;
      for (const Index part : chart_.states[state].regions) x += lay_out(part, x, width(part));
    }
    return room;
  }

  Lane& lane(Index state) { return lanes_[chart_.states[state].region]; }
  int x_of(const End& end) { return end.task == none ? others_x_ : lane(end.source).x; }

  void touch(Index state) {
    for (; state != none; state = chart_.parent(state)) bottoms_[state] = y_;
  }

  /// Draws the states that are not drawn yet, below those around them and above those within.
  void place(std::vector<Index> states) {
    std::erase_if(states, [this](Index state) { return state == none || tops_[state] >= 0; });
    if (states.empty()) return;
    std::vector<Index> outer, inner;
    for (const Index state : states) outer.push_back(chart_.parent(state));
    place(outer);
    std::erase_if(states, [this](Index state) { return tops_[state] >= 0; });
    for (const Index index : states) {
      const ChartState& state = chart_.states[index];
      // The two ends of a message to oneself may share a lane.
      if (std::ranges::any_of(states, [&](Index other) {
            return tops_[other] == y_ && chart_.states[other].task == state.task && !are_beside(other, index);
          }))
        y_ += row_height;
      if (state.is_implicit)
        canvas_.dot(lane(index).x, y_ + 11, 4);
      else
        canvas_.box(lane(index).x, y_, state.name,
                    can_fail(state.entry) ? "failing"
                    : state.is_final      ? "final"
                                          : "state");
      tops_[index] = y_;
      lane(index).last = index;
      for (const Index region : state.regions) inner.push_back(chart_.regions[region].states.front());
    }
    if (!states.empty()) y_ += row_height;
    for (const Index state : states) touch(state);
    place(inner);
  }

  bool are_beside(Index a, Index b) { return lane(a).right <= lane(b).left || lane(b).right <= lane(a).left; }

  void draw_rule(const Rule& rule) {
    std::vector<Index> sources, targets;
    for (const End& end : rule.ends) {
      sources.push_back(end.source);
      targets.push_back(end.target);
    }
    place(sources);
    const int from = x_of(rule.ends.front()), to = x_of(rule.ends.back());
    const int x = std::min(from, to) + (rule.ends.size() == 1 ? 14 : 8);
    const char* const style = can_fail(rule.action) ? "failing" : "";
    std::string origin;
    for (const End& end : rule.ends)
      if (end.source != none && lane(end.source).last != end.source)
        origin += (origin.empty() ? "in " : " and ") + chart_.state_name(end.source);
    y_ = write_label(canvas_, x, y_, origin, "faint");
    if (rule.timer != none) canvas_.clock(from, y_ + 8);
    y_ = write_label(canvas_, x, y_, rule.label.empty() ? "[true]" : rule.label, style) + 3;
    if (rule.ends.size() == 2) canvas_.message(from, to, y_, style);
    for (const End& end : rule.ends) {
      if (end.target == none || tops_[end.target] < 0) continue;
      const int start = x_of(end), finish = lane(end.target).x -
                                            (chart_.states[end.target].is_implicit
                                                 ? 4
                                                 : Canvas::width_of(chart_.states[end.target].name) / 2 + 8);
      const int bend = std::max(2, std::min(start, finish) - 24);
      canvas_.arrow(fmt::format("M{} {}C{} {} {} {} {} {}", start, y_, bend, y_, bend, tops_[end.target] + 11,
                                finish, tops_[end.target] + 11),
                    start);
    }
    y_ += from == to && rule.ends.size() == 2 ? 16 : 8;
    for (const Index source : sources) touch(source);
    place(targets);
  }

  void draw_lines(int top) {
    for (const Task& task : chart_.tasks)
      canvas_.line(lanes_[task.region].x, top, lanes_[task.region].x, y_, "life");
    if (has_others(chart_)) canvas_.line(others_x_, top, others_x_, y_, "life");
    for (Index state = 0; state < chart_.states.size(); ++state)
      for (const Index region : chart_.states[state].regions) {
        const Lane& own = lanes_[region];
        canvas_.line(own.x, tops_[state] + row_height, own.x, bottoms_[state], "life");
        canvas_.line(own.left, tops_[state] + 11, own.right, tops_[state] + 11, "apart");
        canvas_.line(own.right, tops_[state] + 11, own.right, bottoms_[state], "apart");
        if (region == chart_.states[state].regions.front())
          canvas_.line(own.left, tops_[state] + 11, own.left, bottoms_[state], "apart");
      }
  }

  void draw_variables() {
    std::vector<std::string> lines;
    for (const ChartVariable& variable : chart_.variables)
      lines.push_back(chart_.type_name(variable.type) + ' ' + variable.name);
    for (const std::string& timer : chart_.timers) lines.push_back("timer " + timer);
    int widest = 0;
    for (std::size_t i = 0; i < lines.size(); ++i) {
      canvas_.text(Canvas::margin + 8, y_ + 20 + static_cast<int>(i) * Canvas::line_height, lines[i]);
      widest = std::max(widest, Canvas::width_of(lines[i]));
    }
    if (!lines.empty())
      canvas_.frame(Canvas::margin, y_ + 12, widest + 16,
                    static_cast<int>(lines.size() + 1) * Canvas::line_height);
  }

  const Chart& chart_;
  Canvas canvas_;
  std::vector<Lane> lanes_;
  std::vector<int> tops_, bottoms_;  ///< by state: where it is drawn, and last used
  int others_x_ = 0;
  int y_ = 0;
};

}  // namespace

bool has_others(const Chart& chart) {
  return std::ranges::any_of(
      chart.rules, [](const Rule& rule) { return std::ranges::count(rule.ends, none, &End::task) != 0; });
}

bool has_others(const Playback& run) {
  return std::ranges::any_of(run.moments, [](const Playback::Moment& moment) {
    return moment.message.event != none && (moment.message.from == none || moment.message.to == none);
  });
}

std::string chart_svg(const Chart& chart) { return ChartPicture(chart).draw(); }

std::string run_svg(const Chart& chart, const std::string& title, const Playback& run) {
  Canvas canvas;
  canvas.text(Canvas::margin, Canvas::margin, title);
  int x = 0;
  for (const Playback::Moment& moment : run.moments)
    x = std::max(x, Canvas::width_of(duration_text(moment.time)));
  const int left = x += 2 * Canvas::margin, top = Canvas::margin + row_height;
  std::vector<int> lifelines;
  for (std::size_t task = 0; task < chart.tasks.size() + (has_others(run) ? 1 : 0); ++task) {
    const std::string name = task < chart.tasks.size() ? chart.tasks[task].name : "*";
    const int half = std::max(60, Canvas::width_of(name) / 2 + Canvas::margin);
    canvas.box(lifelines.emplace_back(x + half), top, name, "task");
    x += 2 * half;
  }
  int y = top + row_height;
  for (const Playback::Moment& moment : run.moments) {
    canvas.text(Canvas::margin, y, duration_text(moment.time), "faint");
    if (moment.message.event == none) {
      y = write_label(canvas, left, y, "fail: " + moment.text, "failing") + 3;
      canvas.line(left, y, x, y, "failing");
    } else {
      const auto at = [&](Index task) { return task == none ? lifelines.back() : lifelines[task]; };
      const int from = at(moment.message.from), to = at(moment.message.to);
      y = write_label(canvas, std::min(from, to) + 8, y, moment.text, moment.ignored ? "faint" : "") + 3;
      canvas.message(from, to, y, moment.ignored ? "faint" : "");
    }
    y += 14;
  }
  for (const int lifeline : lifelines) canvas.line(lifeline, top, lifeline, y, "life");
  return canvas.finish(title);
}

}  // namespace trawl::msc
