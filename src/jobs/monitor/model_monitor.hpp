#pragma once

#include "jobs/common/inputs.hpp"
#include "jobs/monitor/options.hpp"
#include "jobs/suite/observation.hpp"

namespace trawl {

/// Decides whether each run in the logs is the start of a run of the model. Returns the exit code.
[[nodiscard]] int monitor_model(Session& session, const MonitorOptions& options, const ModelOptions& model,
                                suite::ObserveOptions observe);

}  // namespace trawl
