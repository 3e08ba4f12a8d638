#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "engine/common/options.hpp"
#include "engine/net/exchange.hpp"
#include "engine/runtime/levels.hpp"

// The figures by which a user tells whether a search will end, and whether it will fit.

namespace trawl::engine {

/// The geometric mean of each level's width against the one before, over the last few. Needs a level.
[[nodiscard]] double recent_growth(const Levels& levels);
/// A guess from that, which is huge unless the levels shrink.
[[nodiscard]] std::uint64_t states_to_come(const Levels& levels);

/// How much longer the levels took than they would have on equally loaded ranks: the states of each level's
/// fullest rank against the mean. The ranks compare many levels at a time.
class LevelImbalance {
 public:
  explicit LevelImbalance(Exchange& exchange) : exchange_(exchange) {}

  /// Collective, for a level that the ranks are about to expand.
  void add(std::uint64_t states_here, std::uint64_t states);
  /// Collective.
  [[nodiscard]] double ratio();

 private:
  void compare();

  Exchange& exchange_;
  std::vector<std::uint64_t> widths_here_;
  std::uint64_t states_ = 0;
  std::uint64_t states_of_fullest_ = 0;
};

/// Finds the rank that has used most of its budget, since that one ends the search.
class MemoryCensus {
 public:
  MemoryCensus(Exchange& exchange, const MemoryBudget& budget) : exchange_(exchange), budget_(budget) {}

  /// Seldom true, so that a level pays for no further collective.
  [[nodiscard]] bool is_due() const { return exchange_.size() > 1 && Clock::now() >= next_; }
  /// Collective, and only between rounds.
  void take();
  /// The bytes that the fullest rank uses, and its budget.
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> fullest() const;

 private:
  Exchange& exchange_;
  const MemoryBudget& budget_;
  Clock::time_point next_;
  std::uint64_t fullest_ =
      0;  ///< its share in the high bits, so that the greatest word is the fullest rank's
};

}  // namespace trawl::engine
