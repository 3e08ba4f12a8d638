#pragma once

#include "jobs/check/context.hpp"

namespace trawl {

/// Throws InputError for options that contradict each other.
void require_consistent(const CheckOptions& options);

/// The model with the properties from outside it.
[[nodiscard]] ModelOptions model_to_check(const CheckOptions& options);

/// Collective. Decides the selected properties, prints what it finds, and returns the exit code.
[[nodiscard]] int run_check(Session& session, const CheckOptions& options);

/// Fills ModelOptions::prepared and the cache, so that the check can run later without the model's files or a
/// compiler. Throws what the check would throw at its start.
void prepare_check(Session& session, CheckOptions options);

}  // namespace trawl
