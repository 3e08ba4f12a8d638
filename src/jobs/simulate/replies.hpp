// What BPEL processes answer to the requests of `--send`.

#pragma once

#include "jobs/common/inputs.hpp"

namespace trawl {

/// Prints them, and adds them to the result. Does nothing for a model of another language.
void report_replies(Session& session, const Specification& specification, StateView last);
/// The same for every run. Returns the exit code.
[[nodiscard]] int report_outcomes(Session& session, const Specification& specification);

}  // namespace trawl
