#pragma once

#include "cli/arguments.hpp"

namespace trawl::cli {

/// Notes each file on a command line as an input or claims it as an output, also if the line has an error.
/// Throws the first refusal, after it has tried all.
void claim_files(const Arguments& arguments);

}  // namespace trawl::cli
