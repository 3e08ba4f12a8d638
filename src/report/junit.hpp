#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace trawl {

struct Result;

struct JunitCase {
  enum class End : std::uint8_t { passed, failure, error, skipped };
  std::string class_name;
  std::string name;
  double seconds = 0;
  End end = End::passed;
  std::string message;
  std::string body;
  std::string standard_error;
};

struct JunitSuite {
  std::string name;
  std::vector<JunitCase> cases;
};

/// The XML that CI systems read. Texts may hold any bytes: what XML 1.0 forbids is written as `\xNN`.
[[nodiscard]] std::string junit_xml(const std::vector<JunitSuite>& suites);

/// Result::test_suites, or else a case per property. An unknown verdict is an error, so that no CI system
/// shows it as green.
[[nodiscard]] std::string junit_xml(const Result& result);

}  // namespace trawl
