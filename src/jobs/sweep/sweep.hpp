#pragma once

#include <string>
#include <vector>

#include "jobs/check/options.hpp"

namespace trawl {

/// Set for the processes that a sweep starts, one for each run.
inline constexpr const char* sweep_run_variable = "TRAWL_SWEEP_RUN";

struct SweepOptions {
  CheckOptions check;  ///< its defines hold the ranges and lists
  std::vector<std::string> toggles;
  std::string csv;
  /// The arguments that every run's `trawl check` shares: all but defines, resources, checkpoints and output.
  std::vector<std::string> shared_words;
};

/// Collective. Checks every combination, and returns the exit code.
[[nodiscard]] int run_sweep(Session& session, const SweepOptions& options);

/// As prepare_check(), for every combination.
void prepare_sweep(Session& session, const SweepOptions& options);

}  // namespace trawl
