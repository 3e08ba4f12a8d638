#pragma once

#include "lang/bpel/text/syntax.hpp"
#include "lang/tropos/process.hpp"

namespace trawl::bpel {

/// For binding to a task. Throws InputError for what a sequential process over the model's sorts cannot have.
[[nodiscard]] tropos::Process as_automaton(const Process& process);

}  // namespace trawl::bpel
