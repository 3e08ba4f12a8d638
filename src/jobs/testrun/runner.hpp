#pragma once

#include <string>
#include <vector>

#include "jobs/common/session.hpp"
#include "jobs/testrun/tester.hpp"

namespace trawl::testrun {

struct RunnerOptions {
  AdapterOptions adapter;
  unsigned jobs = 1;  ///< adapters for each rank
  /// How often an inconclusive test is run again.
  unsigned retries = 0;
  /// The starts of ids; none means all tests.
  std::vector<std::string> only;
};

/// Collective. Runs a suite against a program, prints what it finds, and returns the exit code.
[[nodiscard]] int run_suite(Session& session, const std::string& path, const RunnerOptions& options);

}  // namespace trawl::testrun
