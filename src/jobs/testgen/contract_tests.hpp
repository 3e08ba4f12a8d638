#pragma once

#include "jobs/suite/writer.hpp"
#include "jobs/testgen/candidate.hpp"
#include "jobs/testgen/testgen.hpp"
#include "lang/contract/language.hpp"

namespace trawl::testgen {

/// Adapts the options and the model to a contract, whose tests are complete runs. Throws InputError.
void prepare_for_contract(Options& options, LoadedModel& model);

/// One trace of a contract, with its times and what the checker says after each event.
class ContractTest {
 public:
  ContractTest(const contract::ContractSpecification& specification, const Alphabet& alphabet,
               std::string_view trace);

  /// No log can have these events in this order. Nothing else may be asked then.
  [[nodiscard]] bool is_spurious() const { return steps_.empty(); }
  /// The members of a suite's line for the reset.
  [[nodiscard]] std::string start() const;
  /// As suite::append_test() takes them.
  [[nodiscard]] std::string steps() const;
  /// For the layouts with files of their own.
  void write(const suite::SuiteWriter& writer, Layout layout, const std::string& name) const;

 private:
  struct Step {
    contract::Happening event;
    contract::Time time;
    std::string reply;
  };
  const contract::Contract& contract_;
  std::vector<Step> steps_;  ///< from `init` on
};

}  // namespace trawl::testgen
