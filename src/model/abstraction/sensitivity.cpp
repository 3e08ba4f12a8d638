#include "model/abstraction/sensitivity.hpp"

#include <algorithm>

namespace trawl::abstraction {

void choose_telling_values(AbstractVariable& variable, const Sensitivity& sensitivity) {
  // Beyond the drift, each side gets a value of each remainder.
  const std::int64_t reach = sensitivity.drift + sensitivity.period;
  std::vector<ValueRange> points = sensitivity.thresholds;
  for (const ValueClass& one : variable.classes)
    for (const ValueRange& range : one.ranges)
      for (const std::int64_t end : {range.low, range.high}) points.push_back({end, end});
  std::ranges::sort(points, {}, &ValueRange::low);

  std::vector<ValueRange> near;
  for (const ValueRange& point : points) {
    if (near.empty() || point.low - reach > near.back().high) near.push_back({point.low - reach, point.high});
    near.back().high = std::max(near.back().high, point.high + reach);
  }
  for (ValueClass& one : variable.classes)
    for (const ValueRange& range : one.ranges)
      for (const ValueRange& window : near)
        if (window.low <= range.high && range.low <= window.high)
          one.telling.push_back({std::max(window.low, range.low), std::min(window.high, range.high)});
}

}  // namespace trawl::abstraction
