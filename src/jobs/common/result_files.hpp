#pragma once

#include "jobs/common/session.hpp"

// `--json`, `--junit` and `--report`. Only files whose claim stands are written. Both functions throw
// std::system_error.

namespace trawl {

/// Collective. Writes Session::result(). A second after an interrupt or the deadline, the remaining steps of
/// its traces are listed without their stories.
void write_result_files(Session& session);

/// The same without running any model, and so at once: the JSON has what `replay` needs, and the others have
/// no traces.
void write_brief_result_files(Result result, const RunOptions& options, Console& console);

}  // namespace trawl
