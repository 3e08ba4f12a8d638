#include "lang/promela/native/profile.hpp"

#include <algorithm>

namespace trawl::promela {
namespace {

constexpr double share_of_hot_points = 0.995;
/// A call that takes longer is worth timing each time. Others are sampled ever more seldom.
constexpr double seconds_of_slow_call = 50e-6;
constexpr unsigned longest_sampling_stride = 127;

}  // namespace

void InterpreterProfile::add(std::span<const Id> points, double seconds) {
  const std::scoped_lock lock(mutex_);
  for (const Id point : points) seconds_[point] += seconds / static_cast<double>(points.size());
}

void InterpreterProfile::restart() {
  const std::scoped_lock lock(mutex_);
  start_ = Clock::now();
  seconds_.clear();
}

InterpreterProfile::Summary InterpreterProfile::summary() const {
  const std::scoped_lock lock(mutex_);
  Summary summary{.elapsed_seconds = std::chrono::duration<double>(Clock::now() - start_).count()};
  std::vector<std::pair<double, Id>> points;
  for (const auto& [point, seconds] : seconds_) {
    points.emplace_back(seconds, point);
    summary.seconds += seconds;
  }
  std::ranges::sort(points, std::greater());
  double left = share_of_hot_points * summary.seconds;
  for (std::size_t i = 0; i < points.size() && left > 0; left -= points[i++].first)
    summary.hot_points.push_back(points[i].second);
  return summary;
}

bool ProfiledInterpreter::expand(StateView state, const Selection& selection, Successors& out) {
  if (++calls_ < stride_) return interpreter_.expand(state, selection, out);
  calls_ = 0;
  Machine& machine = interpreter_.machine();
  machine.open(state);
  points_.clear();
  for (std::uint32_t pid = 0; selection.only == none && pid < machine.processes(); ++pid)
    points_.push_back(machine.point_id(pid));
  if (selection.only != none) points_.push_back(machine.point_id(selection.only));

  const InterpreterProfile::Clock::time_point start = InterpreterProfile::Clock::now();
  const bool moved = interpreter_.expand(state, selection, out);
  const double seconds = std::chrono::duration<double>(InterpreterProfile::Clock::now() - start).count();
  // A slow call may have waited for the search, or for a core, so it does not speak for those before it.
  const bool is_slow = seconds > seconds_of_slow_call;
  profile_.add(points_, seconds + (stride_ - 1) * std::min(seconds, seconds_of_slow_call));
  stride_ = is_slow ? stride_ / 2 | 1 : std::min(2 * stride_ + 1, longest_sampling_stride);
  return moved;
}

}  // namespace trawl::promela
