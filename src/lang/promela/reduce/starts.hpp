#pragma once

#include <vector>

#include "lang/promela/ir/program.hpp"

// What the text says about when processes start.
namespace trawl::promela {

[[nodiscard]] inline bool starts_process(const Step& step) { return step.spawn && step.target != none; }

/// True only if no process can start after one was removed, so that each process has the same pid and the
/// same channel numbers however the removals are timed.
[[nodiscard]] bool has_fixed_pids(const Program& program);

/// By step: whatever it reads of `_nr_pr`, removing processes sooner can only let it go on sooner. That is so
/// before anything has started, and for a *join*, which only waits until no younger process is left.
[[nodiscard]] std::vector<bool> steps_that_count_harmlessly(const Program& program);

}  // namespace trawl::promela
