#pragma once

#include "lang/bpel/text/syntax.hpp"

namespace trawl::bpel {

/// Works out from the variables that they share which expressions race with another branch, which isolated
/// scopes exclude each other, and which event handlers leave the rest of the process alone.
void note_sharing(Process& process);

}  // namespace trawl::bpel
