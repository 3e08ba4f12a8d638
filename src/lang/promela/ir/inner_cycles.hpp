#pragma once

#include <vector>

#include "lang/promela/ir/program.hpp"

namespace trawl::promela {

/// By step: whether it may lie on an inner cycle, which is a cycle of states within one transition that the
/// transition can also leave. (A cycle without a way out is a run-time error.) Empty if no step may.
[[nodiscard]] std::vector<bool> steps_on_inner_cycles(const Program& program);

}  // namespace trawl::promela
