#pragma once

#include <string>

#include "jobs/check/options.hpp"

namespace trawl {

struct ReplayOptions {
  ModelOptions model;
  std::string result_file;  ///< or a trail; empty for the model's latest result
  std::string property;     ///< empty for the first that has a counterexample
  TraceView view;
  /// Properties from outside the model that a trail may be for.
  Selection selection;
  std::string trail_file;  ///< where to write the run as a trail
};

/// Shows a stored counterexample. Throws InputError unless it is a run of the model that violates its
/// property.
[[nodiscard]] int run_replay(Session& session, const ReplayOptions& options);

/// Gives the session the warnings about a run's steps, the first for each place.
void warn_along(Session& session, const Trace& trace);

}  // namespace trawl
