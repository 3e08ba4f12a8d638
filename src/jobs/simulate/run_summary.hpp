#pragma once

#include "jobs/common/inputs.hpp"

namespace trawl {

/// What a language adds to `simulate`: what a run has come to, in the language's own terms.
class RunSummary {
 public:
  virtual ~RunSummary() = default;

  /// Prints it for the run that has ended in `last`, and adds it to the result.
  virtual void report_run(Session& session, const Specification& specification, StateView last) const = 0;
  /// Whether report_all_runs() has anything to tell about this model.
  [[nodiscard]] virtual bool can_report_all(const Specification& specification) const = 0;
  /// The same for every run, for `--all`. Returns the exit code.
  [[nodiscard]] virtual int report_all_runs(Session& session, const Specification& specification) const = 0;
};

}  // namespace trawl
