#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jobs/testgen/candidate.hpp"
#include "jobs/testgen/trace_models.hpp"

/// The formats that show a test's run, and not only its trace. A run is the initial edge, and then the
/// choices.
namespace trawl::testgen {

/// A run with the trace, which must be one of the system's. If it can, it goes on silently to an end that the
/// filter takes.
[[nodiscard]] std::vector<std::uint32_t> run_with_trace(iolts::Configurations& graph, const RunFilter& filter,
                                                        const Alphabet& alphabet, std::string_view trace);

/// All that the run prints.
[[nodiscard]] std::string printed_text(const Model& model, const std::vector<std::uint32_t>& run);

/// The test in the Informal Trace Format, with a state for the start and one for each step. It shows the
/// `variables`, or if none are named, the global ones.
[[nodiscard]] std::string informal_trace(const iolts::System& system, const Candidate& test,
                                         std::size_t steps, const std::vector<std::string>& variables);

}  // namespace trawl::testgen
