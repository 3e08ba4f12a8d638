#include "jobs/check/replay.hpp"

#include "cli/shared_options.hpp"
#include "cli/subcommand.hpp"

namespace trawl::cli {
namespace {

class ReplayCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {
        "replay",
        "Step through a counterexample",
        {"trawl replay model.pml", "trawl replay model.pml result.json --property deadlock --show messages",
         "trawl replay model.pml model.pml.trail --variable owner"}};
  }

  void declare(Arguments& arguments, RunOptions& run) override {
    declare_model_path(arguments, options_.model);
    arguments.text("RESULT", "FILE", options_.result_file,
                   "What `check --json` wrote, or a trail of SPIN; by default, the latest check");
    arguments.text("--property", "NAME", options_.property, "Whose counterexample; by default, the first");
    arguments.group("What a trail is for, if the model does not have it");
    declare_questions(arguments, options_.selection);
    declare_trace_view(arguments, options_.view);
    declare_trail(arguments, options_.trail_file);
    arguments.group("Resources");
    declare_memory(arguments, run);
    declare_reading(arguments, options_.model);
    declare_output(arguments, run);
  }

  int run(Session& session) override { return run_replay(session, options_); }
  bool uses_ranks() const override { return false; }

 private:
  ReplayOptions options_;
};

}  // namespace

std::unique_ptr<Subcommand> replay_command() { return std::make_unique<ReplayCommand>(); }

}  // namespace trawl::cli
