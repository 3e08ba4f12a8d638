#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jobs/check/temporal_goal.hpp"
#include "model/replay.hpp"

namespace trawl {

/// The run would violate the property, but a process is owed a step that it never takes.
class UnfairRun : public TraceMismatch {
 public:
  UnfairRun(const std::string& message, std::uint32_t starved) : TraceMismatch(message), actor(starved) {}
  std::uint32_t actor;
};

/// The run would violate the property, but these steps are possible in its cycle and never taken.
class StarvedSteps : public TraceMismatch {
 public:
  StarvedSteps(const std::string& message, std::vector<FairStep> starved)
      : TraceMismatch(message), steps(std::move(starved)) {}
  std::vector<FairStep> steps;
};

/// One of the property's conditions has a run-time error on the run.
class FailedCondition : public TraceMismatch {
 public:
  using TraceMismatch::TraceMismatch;
};

/// The unreduced model that a goal's counterexamples are runs of, with all that judge() asks of it.
[[nodiscard]] Request judging_request(const TemporalGoal& goal);

/// Follows the property's trace, whose model was built for judging_request(), and gives the property its
/// message and advice. Throws TraceMismatch unless the run violates the goal.
///
/// It knows nothing of the product or of the search. So it checks them, and it accepts a stored trace
/// whatever automaton that was found with.
void judge(const TemporalGoal& goal, PropertyResult& property);

}  // namespace trawl
