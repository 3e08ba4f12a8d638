#include "jobs/sweep/sweep.hpp"

#include <algorithm>
#include <array>

#include "cli/shared_options.hpp"
#include "cli/subcommand.hpp"

namespace trawl::cli {
namespace {

class SweepCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {"sweep",
            "Check a model for every combination of its parameters",
            {"trawl sweep model.pml -D N=2..6 -D FIX=0,1",
             "trawl sweep model.pml -D N=2..9 --toggle LOSSY --time 10m --csv table.csv"}};
  }

  void declare(Arguments& arguments, RunOptions& run) override {
    arguments_ = &arguments;
    arguments.group("Sweeping (beside -D NAME=2..6 and -D NAME=a,b,c)");
    arguments.texts("--toggle", "NAME", options_.toggles, "Sweep this macro undefined and defined");
    declare_check(arguments, options_.check, run);
    declare_verdict_output(arguments, run);
    arguments.text("--csv", "FILE", options_.csv, "Write the table as CSV").writes(OutputKind::csv);
  }

  int run(Session& session) override { return run_sweep(session, with_shared_words()); }

  Limits limits() const override { return Limits::each_part; }

  bool prepare(Session& session) override {
    prepare_sweep(session, with_shared_words());
    return true;
  }

 private:
  SweepOptions with_shared_words() const {
    constexpr std::array own{"-D",           "--toggle",
                             "--csv",        "--json",
                             "--junit",      "--report",
                             "--quiet",      "--threads",
                             "--memory",     "--max-states",
                             "--checkpoint", "--checkpoint-every",
                             "--prepared",   "--warnings-as-errors"};
    SweepOptions options = options_;
    for (const auto& [option, value] : arguments_->given()) {
      const std::string name = option->long_name();
      if (std::ranges::count(own, name) > 0) continue;
      const char* const joint = value.empty() || !name.starts_with("--") ? "" : "=";
      options.shared_words.push_back(name.starts_with('-') ? name + joint + value : value);
    }
    return options;
  }

  SweepOptions options_;
  const Arguments* arguments_ = nullptr;
};

}  // namespace

std::unique_ptr<Subcommand> sweep_command() { return std::make_unique<SweepCommand>(); }

}  // namespace trawl::cli
