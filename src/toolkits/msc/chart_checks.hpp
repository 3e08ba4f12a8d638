#pragma once

#include "jobs/check/language_checks.hpp"

namespace trawl::msc {

/// The OutsideText::owner of the files and options of `--assert`.
inline constexpr const char* attachment_owner = "chart";

/// `check --assert`: a search for each assertion.
[[nodiscard]] const ObserverChecks& chart_checks();

}  // namespace trawl::msc
