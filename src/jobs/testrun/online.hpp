#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "jobs/common/inputs.hpp"
#include "jobs/suite/observation.hpp"
#include "jobs/testrun/runner.hpp"
#include "jobs/testrun/strategy.hpp"

namespace trawl::testrun {

struct OnlineOptions {
  ModelOptions model;
  suite::ObserveOptions observe;
  iolts::Relation relation = iolts::Relation::ioco;
  iolts::Compare compare = iolts::Compare::any;
  Strategy strategy = Strategy::random;
  std::uint64_t steps = 100;
  std::uint64_t runs = 10;
  std::optional<std::uint64_t> seed;
  /// How many shorter runs may be tried for one failure.
  std::uint64_t shrink = 1'000;
  /// Where the runs are logged as a suite. Empty: nowhere.
  std::string log;
};

/// Collective. Makes up tests from the model while they run, prints what it finds, and returns the exit code.
[[nodiscard]] int run_online(Session& session, const OnlineOptions& options, const RunnerOptions& runner);

}  // namespace trawl::testrun
