#pragma once

#include <cstdint>
#include <optional>

#include "jobs/common/inputs.hpp"
#include "report/steps.hpp"

namespace trawl {

struct SimulateOptions {
  ModelOptions model;
  std::optional<std::uint64_t> seed;  ///< a random one if there is none
  std::uint32_t steps = 10'000;
  bool interactive = false;
  bool all = false;  ///< every run, for what its language makes of it
  TraceView view;
};

/// Makes one run, up to its end, its first failure or the limit of steps.
[[nodiscard]] int run_simulate(Session& session, const SimulateOptions& options);

}  // namespace trawl
