#pragma once

#include <functional>
#include <string>

#include "report/console.hpp"
#include "report/result.hpp"
#include "report/steps.hpp"

namespace trawl {

/// The verdict's word in its colour, padded to the longest.
[[nodiscard]] std::string painted(const Console& console, Verdict verdict);

/// One line. Verdicts are printed as they come, and the details after the last.
void print_verdict(Console& console, const PropertyResult& property);

/// The command that shows the whole of a property's trace; empty if there is none, and then no trace is cut.
using ReplayCommand = std::function<std::string(const PropertyResult&)>;

/// The counterexamples, the unreached code, a line for each search, and the advice.
void print_details(Console& console, const Result& result, const ReplayCommand& replay_command = {},
                   const TraceView& view = {});

}  // namespace trawl
