#include "jobs/audit/audit.hpp"

#include "cli/shared_options.hpp"
#include "cli/subcommand.hpp"

namespace trawl::cli {
namespace {

class AuditCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {"audit",
            "Ask the seven questions of dependability",
            {"trawl audit model.pml", "trawl audit model.pml model.audit --fair --junit audit.xml"}};
  }

  void declare(Arguments& arguments, RunOptions& run) override {
    declare_model_path(arguments, options_.model);
    arguments.text("AUDIT", "FILE", file_, "The declarations: start, pairs, preconditions and classes");
    arguments.texts("--ltl", "FORMULA", options_.selection.formulas, "A further formula that should hold");
    arguments.texts("--invariant", "EXPR", options_.selection.invariants, "A further invariant");
    arguments.flag("--fair", options_.fair, "Count only weakly fair cycles");
    arguments.flag("--quotient", quotient_, "Build the abstraction from the full concrete graph");
    arguments.flag("--no-reduce", options_.no_reduce, "Explore the full state space");
    declare_reading(arguments, options_.model);
    declare_resources(arguments, run);
    declare_verdict_output(arguments, run);
  }

  int run(Session& session) override { return audit::run_audit(session, options_, file_, quotient_); }

 private:
  CheckOptions options_;
  std::string file_;
  bool quotient_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> audit_command() { return std::make_unique<AuditCommand>(); }

}  // namespace trawl::cli
