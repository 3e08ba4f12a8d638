#pragma once

#include <optional>

#include "lang/promela/run/machine.hpp"
#include "model/column_program.hpp"

namespace trawl::promela {

/// The transitions that start with some options of a process, for all states that have the shape of the one
/// that `machine` has opened, and the process at the same point. Nothing if they pass messages, start
/// processes, have a loop whose turns depend on the state, or can go many ways.
[[nodiscard]] std::optional<ColumnProgram> steps_as_columns(const System& system, const Machine& machine,
                                                            std::uint32_t pid, OptionRange options);

}  // namespace trawl::promela
