#pragma once

#include "lang/bpel/values/tracer.hpp"

namespace trawl::bpel {

/// Asks about all that can turn a run one way or another: conditions, selections that may fail, counts,
/// times, correlations, validation, and the tests of properties.
void ask_about_decisions(const System& system, const Writes& writes, Tracer& tracer, Fields& fields);

}  // namespace trawl::bpel
