#pragma once

#include <string>

#include "jobs/suite/manifest.hpp"
#include "jobs/testgen/saved_generation.hpp"

namespace trawl::testgen {

/// "1,234" for "1234".
[[nodiscard]] std::string with_commas(std::string digits);

/// For `--count`: prints the number, and gives it to the result.
void report_count(Session& session, const std::string& count);

/// Likewise for a suite that is written, with warnings of one that can show little.
void report_suite(Session& session, const Options& options, const suite::Manifest& manifest,
                  const ChosenTests& chosen, bool is_concrete);

}  // namespace trawl::testgen
