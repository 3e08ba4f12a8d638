#pragma once

#include "jobs/testgen/language_tests.hpp"

namespace trawl::testgen {

/// A contract's tests are complete runs, with their times and what the checker says after each event.
[[nodiscard]] const LanguageTests& contract_tests();

}  // namespace trawl::testgen
