#pragma once

#include <string>
#include <vector>

#include "jobs/common/inputs.hpp"
#include "jobs/suite/observation.hpp"

namespace trawl::testrun {

struct ReplayOptions {
  std::string suite;
  std::vector<std::string> only;
  ModelOptions model;
  /// What is left empty here, and the model's defines, are taken from the suite's manifest.
  suite::ObserveOptions observe;
};

/// On one rank. Shows for each chosen test a run of the model that has its trace, as far as there is one.
/// Returns the exit code.
[[nodiscard]] int replay_in_model(Session& session, ReplayOptions options);

}  // namespace trawl::testrun
