#pragma once

#include "jobs/testrun/runner.hpp"

namespace trawl::testrun {

/// Collective. Runs the suite against each mutant of a contract, as `trawl mock` plays it, until a test
/// fails.
[[nodiscard]] int run_mutants(Session& session, const std::string& suite, const std::string& contract,
                              const RunnerOptions& options);

}  // namespace trawl::testrun
