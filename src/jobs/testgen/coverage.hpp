#pragma once

#include "jobs/suite/manifest.hpp"
#include "jobs/testgen/candidate.hpp"

namespace trawl::testgen {

/// Collective. Counts the goals that the tests list. `silent` are the goals of runs without events.
[[nodiscard]] suite::Coverage measure_coverage(Context& context, const Goals& goals, const Candidates& tests,
                                               const std::vector<std::vector<Goal>>& silent);

}  // namespace trawl::testgen
