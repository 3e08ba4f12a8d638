#pragma once

#include <string>
#include <vector>

#include "jobs/common/session.hpp"
#include "jobs/suite/reader.hpp"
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

/// On one rank. The tests whose ids start with one of `only`, or all if that is empty. Throws InputError.
[[nodiscard]] std::vector<suite::TestCase> read_tests(Session& session, const suite::Suite& suite,
                                                      const std::vector<std::string>& only);

/// The command that runs one test of a suite again.
[[nodiscard]] std::string command_for(const std::string& suite, const std::string& id,
                                      const AdapterOptions& adapter);

}  // namespace trawl::testrun
