#pragma once

#include <string>
#include <vector>

#include "jobs/check/temporal_goal.hpp"

namespace trawl {

/// Notices where a formula holds for a reason that its author is unlikely to have meant.
class VacuityWatch {
 public:
  /// Fills in Claim::watched.
  VacuityWatch(const TemporalGoal& goal, Claim& claim);

  /// For a formula that a complete search has proved.
  [[nodiscard]] std::vector<Diagnostic> warnings(const std::string& name, const Sightings& seen,
                                                 const Specification& specification) const;

 private:
  struct Watched {
    logic::Formula formula;
    bool is_premise = false;
    /// The formula asks for this value from the start, so it is no surprise if it stays.
    bool demanded_true = false;
    bool demanded_false = false;
  };

  Place place_;
  bool holds_of_any_model_ = false;
  std::vector<Watched> watched_;
};

}  // namespace trawl
