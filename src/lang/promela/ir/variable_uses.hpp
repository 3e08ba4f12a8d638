#pragma once

#include "lang/promela/ir/program.hpp"
#include "model/abstraction/sensitivity.hpp"

namespace trawl::promela {

/// How the unreduced program depends on the global that `load` reads. `is_printing_seen` if prints are
/// events.
[[nodiscard]] std::optional<abstraction::Sensitivity> sensitivity_to(const Program& program, const Expr& load,
                                                                     bool is_printing_seen);

}  // namespace trawl::promela
