#pragma once

#include <string>

#include "jobs/common/inputs.hpp"
#include "report/steps.hpp"

namespace trawl {

struct ReplayOptions {
  ModelOptions model;
  std::string result_file;  ///< empty for the model's latest result
  std::string property;     ///< empty for the first that has a counterexample
  Show show = Show::steps;
};

/// Shows a stored counterexample. Throws InputError unless it is a run of the model that violates its
/// property.
[[nodiscard]] int run_replay(Session& session, const ReplayOptions& options);

/// Gives the session the warnings about a run's steps, the first for each place.
void warn_along(Session& session, const Trace& trace);

}  // namespace trawl
