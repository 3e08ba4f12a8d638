#include "jobs/simulate/simulate.hpp"

#include "cli/shared_options.hpp"
#include "cli/subcommand.hpp"
#include "jobs/common/toolkit.hpp"

namespace trawl::cli {
namespace {

class SimulateCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {"simulate",
            "Make one run, at random or by your choices",
            {"trawl simulate model.pml --seed 7 --steps 100", "trawl simulate model.pml --interactive"}};
  }

  void declare(Arguments& arguments, RunOptions& run) override {
    declare_model_path(arguments, options_.model, Files::several);
    arguments.custom(
        "--seed", "N", "The same seed gives the same run; by default, a new one",
        [this](const std::string& text) { options_.seed = Arguments::read_number(text, 0, UINT64_MAX); });
    arguments.number("--steps", options_.steps, "Stop after N steps; by default, 10,000");
    arguments.flag("-i,--interactive", options_.interactive, "Ask wherever there is a choice");
    arguments.flag("--all", options_.all, "BPEL: every run, and each distinct list of replies")
        .only_for([](const Language& language) { return toolkit_of(language).run_summary != nullptr; });
    declare_trace_view(arguments, options_.view);
    arguments.group("Resources");
    declare_memory(arguments, run);
    declare_reading(arguments, options_.model);
    declare_output(arguments, run);
  }

  int run(Session& session) override { return run_simulate(session, options_); }
  bool uses_ranks() const override { return false; }

 private:
  SimulateOptions options_;
};

}  // namespace

std::unique_ptr<Subcommand> simulate_command() { return std::make_unique<SimulateCommand>(); }

}  // namespace trawl::cli
