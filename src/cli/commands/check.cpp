#include "jobs/check/check.hpp"

#include "cli/shared_options.hpp"
#include "cli/subcommand.hpp"

namespace trawl::cli {
namespace {

class CheckCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {"check",
            "Decide a model's properties",
            {"trawl check model.pml", "trawl check model.pml -DN=5 --safety --json result.json",
             "mpirun --bind-to none --map-by ppr:1:node trawl check model.pml"}};
  }

  void declare(Arguments& arguments, RunOptions& run) override {
    declare_check(arguments, options_, run);
    declare_trace_view(arguments, options_.view);
    declare_trail(arguments, options_.trail_file);
    declare_verdict_output(arguments, run);
  }

  int run(Session& session) override { return run_check(session, options_); }

  bool prepare(Session& session) override {
    prepare_check(session, options_);
    return true;
  }

 private:
  CheckOptions options_;
};

}  // namespace

std::unique_ptr<Subcommand> check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace trawl::cli
