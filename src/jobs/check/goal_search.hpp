#pragma once

#include <optional>
#include <vector>

#include "engine/passes/state_space.hpp"
#include "model/product.hpp"

namespace trawl {

/// A kind of state to look for: one in which bit `bit` of Stepper::evaluate() has this value.
struct StateGoal {
  std::size_t bit = 0;
  bool value = true;
};

/// One breadth-first search for several goals, which goes on until it has met each. Goal i must be entry i of
/// the product's Claim::watched. All ranks make one, and call explore() together. It needs an exact store.
class GoalSearch {
 public:
  GoalSearch(const Product& product, std::vector<StateGoal> goals, engine::Exchange& exchange,
             engine::SearchOptions options);

  /// It ends with Stop::asked once all goals are met, unless it is to keep going.
  [[nodiscard]] engine::SearchResult explore();

  /// By goal, a path that ends in such a state.
  [[nodiscard]] const std::vector<std::optional<engine::Finding>>& findings() const { return findings_; }
  [[nodiscard]] engine::StateSpace& space() { return *space_; }

 private:
  bool at_milestone(const engine::Progress& progress);
  [[nodiscard]] bool has_sighted_open_goal(std::span<const std::uint8_t> coverage) const;
  /// Looks through the stored levels below `end` that it has not looked at.
  void find_stored(std::uint64_t end);
  /// False if the scouts meet no open goal.
  bool send_scouts();
  [[nodiscard]] std::vector<std::size_t> open_goals() const;

  const Product& product_;
  const std::vector<StateGoal> goals_;
  const bool scouts_;
  const bool keeps_going_;
  const std::uint64_t seed_;
  std::uint64_t states_for_scouts_;  ///< the next round of scouts is due at so many
  std::uint64_t probes_ = 0;
  std::uint64_t levels_seen_ = 0;
  std::vector<std::optional<engine::Finding>> findings_;
  std::optional<engine::StateSpace> space_;
};

}  // namespace trawl
