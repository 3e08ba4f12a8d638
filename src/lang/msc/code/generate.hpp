#pragma once

#include "lang/msc/scenario.hpp"

namespace trawl::msc {

struct CodeOptions {
  bool java = false;
  std::string package;  ///< for Java
};

/// The name of the chart's class, which its file must have in Java, and which tests include in C++.
[[nodiscard]] std::string class_name(const Chart& chart, const CodeOptions& options);
/// A C++17 header or a Java 11 file that needs only the standard library.
[[nodiscard]] std::string monitor_code(const Chart& chart, const CodeOptions& options);
/// For GoogleTest or JUnit 5: a test for each scenario.
[[nodiscard]] std::string test_code(const ScenarioFile& file, const CodeOptions& options);

}  // namespace trawl::msc
