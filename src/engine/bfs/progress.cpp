#include "engine/bfs/progress.hpp"

#include <algorithm>
#include <cmath>

namespace trawl::engine {
namespace {

/// An even number, since the widths of many models alternate.
constexpr std::uint64_t levels_of_recent_growth = 8;
constexpr auto census_period = std::chrono::seconds(1);

// A rank's word in the census: the share of its budget that is used, and then the budget in KiB.
constexpr unsigned census_budget_bits = 40;
constexpr double census_whole_share = 1 << 23;

std::uint64_t census_word(const MemoryBudget& budget) {
  const double share = static_cast<double>(budget.used()) / static_cast<double>(budget.total() + 1);
  return static_cast<std::uint64_t>(std::min(share, 1.0) * census_whole_share) << census_budget_bits |
         budget.total() >> 10;
}

}  // namespace

std::uint64_t states_to_come(const Levels& levels) {
  constexpr double countless = 0x1p62;
  const double growth = recent_growth(levels);
  // Levels that shrink mostly do so ever faster, so this is half of the geometric series.
  const double rest = growth >= 1
                          ? countless
                          : static_cast<double>(levels.width(levels.count() - 1)) * growth / (1 - growth) / 2;
  return static_cast<std::uint64_t>(std::min(rest, countless));
}

double recent_growth(const Levels& levels) {
  const std::uint64_t last = levels.count() - 1;
  const std::uint64_t steps = std::min(last, levels_of_recent_growth);
  if (steps == 0) return 1;
  return std::pow(static_cast<double>(levels.width(last)) / static_cast<double>(levels.width(last - steps)),
                  1 / static_cast<double>(steps));
}

void LevelImbalance::add(std::uint64_t states_here, std::uint64_t states) {
  constexpr std::size_t levels_per_comparison = 4096;
  if (exchange_.size() == 1) return;
  states_ += states;
  widths_here_.push_back(states_here);
  if (widths_here_.size() == levels_per_comparison) compare();
}

void LevelImbalance::compare() {
  exchange_.all_reduce(widths_here_, Reduce::greatest);
  for (const std::uint64_t width : std::exchange(widths_here_, {})) states_of_fullest_ += width;
}

double LevelImbalance::ratio() {
  compare();
  return states_ == 0
             ? 1
             : static_cast<double>(states_of_fullest_) * exchange_.size() / static_cast<double>(states_);
}

void MemoryCensus::take() {
  fullest_ = exchange_.reduce(census_word(budget_), Reduce::greatest);
  next_ = Clock::now() + census_period;
}

std::pair<std::uint64_t, std::uint64_t> MemoryCensus::fullest() const {
  if (fullest_ == 0) return {budget_.used(), budget_.total()};
  const std::uint64_t budget = (fullest_ & ((std::uint64_t{1} << census_budget_bits) - 1)) << 10;
  const double share = static_cast<double>(fullest_ >> census_budget_bits) / census_whole_share;
  return {static_cast<std::uint64_t>(share * static_cast<double>(budget)), budget};
}

}  // namespace trawl::engine
