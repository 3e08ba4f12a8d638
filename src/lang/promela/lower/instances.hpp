#pragma once

#include "lang/promela/ir/program.hpp"

namespace trawl::promela {

/// False only if no run starts the proctype twice. The automata must be built.
[[nodiscard]] bool may_start_twice(const Program& program, Id proctype);

}  // namespace trawl::promela
