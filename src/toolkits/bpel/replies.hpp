// What BPEL processes answer to the requests of `--send`.

#pragma once

#include "jobs/simulate/run_summary.hpp"

namespace trawl {

[[nodiscard]] const RunSummary& bpel_replies();

}  // namespace trawl
