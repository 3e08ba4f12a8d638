#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "jobs/suite/writer.hpp"
#include "jobs/testgen/alphabet.hpp"
#include "jobs/testgen/testgen.hpp"

namespace trawl::testgen {

/// One trace, with the data that its language adds to the labels.
class ConcreteTest {
 public:
  virtual ~ConcreteTest() = default;

  /// The members of a suite's line for the reset.
  [[nodiscard]] virtual std::string start() const = 0;
  /// Each with a comma after it.
  [[nodiscard]] virtual std::string steps() const = 0;
  /// For the layouts with files of their own.
  virtual void write(const suite::SuiteWriter& writer, Layout layout, const std::string& name) const = 0;
};

/// What a language adds to `testgen`.
class LanguageTests {
 public:
  virtual ~LanguageTests() = default;

  /// Adapts the options and the model before the search. Throws InputError.
  virtual void prepare(Options& options, LoadedModel& model) const = 0;
  /// Null if the trace is spurious: no real run has these labels in this order. Any thread may call it.
  [[nodiscard]] virtual std::unique_ptr<ConcreteTest> concretise(const Specification& specification,
                                                                 const Alphabet& alphabet,
                                                                 std::string_view trace) const = 0;
};

}  // namespace trawl::testgen
