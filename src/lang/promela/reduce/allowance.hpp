#pragma once

#include <cstddef>

#include "lang/promela/ir/program.hpp"

namespace trawl::promela {

/// Keeps an analysis linear although it walks from every point. Each walk may look at a few options, and all
/// walks share a reserve that ordinary models never use up. A point whose walk is refused is not reduced.
class Allowance {
 public:
  explicit Allowance(const Program& program) : reserve_(per_walk * program.steps.size() + (1 << 20)) {}

  void begin_walk() noexcept { own_ = per_walk; }
  /// Whether the walk may look at the options of one more point.
  [[nodiscard]] bool covers(const Point& point) noexcept {
    std::size_t& left = point.options.size() <= own_ ? own_ : reserve_;
    if (point.options.size() > left) return false;
    left -= point.options.size();
    return true;
  }

 private:
  static constexpr std::size_t per_walk = 16;
  std::size_t reserve_;
  std::size_t own_ = 0;
};

}  // namespace trawl::promela
