#pragma once

#include "jobs/check/language_checks.hpp"

namespace trawl {

/// The nine automatic checks, and times for every counterexample.
[[nodiscard]] const LanguageChecks& contract_checks();

}  // namespace trawl
