#pragma once

#include "jobs/check/context.hpp"

namespace trawl {

/// Collective. Loads the model with the properties from outside it.
[[nodiscard]] LoadedModel load_for_check(Session& session, const CheckOptions& options);

/// Collective. Decides the selected properties, prints what it finds, and returns the exit code.
[[nodiscard]] int run_check(Session& session, const CheckOptions& options);

}  // namespace trawl
