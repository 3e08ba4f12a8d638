#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jobs/testrun/tester.hpp"

namespace trawl::testrun {

enum class Framework : std::uint8_t { pytest, gtest };

/// A source file with a case for each test, which runs the adapter without trawl. Throws InputError for a
/// test that compares resources or utilities.
[[nodiscard]] std::string stand_alone_tests(Framework framework, const std::vector<suite::TestCase>& tests,
                                            const AdapterOptions& adapter);

}  // namespace trawl::testrun
