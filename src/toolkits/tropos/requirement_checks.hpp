#pragma once

#include "jobs/check/language_checks.hpp"

namespace trawl::tropos {

/// Consistency, the queries of a Formal Tropos model, and the obligations of its process.
[[nodiscard]] const LanguageChecks& requirement_checks();

}  // namespace trawl::tropos
