#include "cli/shared_options.hpp"
#include "cli/subcommand.hpp"
#include "cli/testing_options.hpp"
#include "jobs/common/interrupt.hpp"
#include "jobs/testrun/online.hpp"
#include "toolkits/contract/mutation.hpp"

namespace trawl::cli {
namespace {

class TestCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {"test",
            "Test a real program",
            {"trawl test suite --jobs 4 --junit report.xml -- ./adapter",
             "trawl test --online shop.uio --relation ioco_r -- python3 adapter.py"}};
  }

  void declare(Arguments& arguments, RunOptions& run) override {
    arguments_ = &arguments;
    arguments.text("SUITE", "PATH", path_, "A suite's folder or a .jsonl file; with --online, the model")
        .required();
    arguments.after_dashes("PROGRAM...", runner_.adapter.command);
    declare_running(arguments);
    arguments.text("--mutants", "FILE", contract_, "In place of a program, try each mutant of this contract");
    declare_verdict_output(arguments, run);

    arguments.group(online_group);
    arguments.flag("--online", online_, "Make up tests from a model while they run");
    arguments.number("--steps", model_.steps, "The length of a run (default 100)", 1);
    arguments.number("--runs", model_.runs, "The number of runs (default 10)", 1, UINT64_MAX / 2);
    declare_optional_number(arguments, "--seed", model_.seed, "By default, a new one");
    arguments.choice("--strategy", model_.strategy,
                     {{"random", testrun::Strategy::random}, {"cover", testrun::Strategy::cover}},
                     "cover heads for the nearest transition not yet taken");
    arguments.number("--shrink", model_.shrink, "Try up to N shorter runs after a failure (default 1,000)");
    arguments.text("-o", "DIR", model_.log, "Keep the runs as a suite").writes(OutputKind::suite);
    declare_relation(arguments, model_.relation, model_.compare);
    declare_events(arguments, model_.observe);
    declare_error_tolerance(arguments, model_.observe);
    declare_reading(arguments, model_.model);
  }

  int run(Session& session) override {
    if (!contract_.empty() && (!runner_.adapter.command.empty() || online_ || !runner_.only.empty()))
      throw InputError("--mutants takes a whole suite, and no program");
    if (runner_.adapter.command.empty() && contract_.empty())
      throw InputError("the program to test is missing",
                       "put its adapter after --, as in: trawl test suite -- ./adapter");
    for (const auto& [option, value] : arguments_->given()) {
      const bool needs_model =
          option->group == online_group || option->group == "Events" || option->group == "Reading the model";
      if (needs_model && !online_) throw InputError(option->names + " goes with --online");
    }
    if (online_ && (!runner_.only.empty() || runner_.retries != 0))
      throw InputError("--only and --retries go with a suite, and not with --online");
    runner_.adapter.interrupt = &interrupt_flag();
    if (!contract_.empty()) return testrun::run_mutants(session, path_, contract_, runner_);
    model_.model.read.paths = {path_};
    return online_ ? testrun::run_online(session, model_, runner_)
                   : testrun::run_suite(session, path_, runner_);
  }

 private:
  static constexpr const char* online_group = "Online testing";
  static constexpr std::uint64_t longest_wait_ms = 1'000'000'000;

  void declare_running(Arguments& arguments) {
    testrun::AdapterOptions& adapter = runner_.adapter;
    const auto milliseconds = [](const std::string& text, std::uint64_t least) {
      return testrun::Milliseconds(Arguments::read_number(text, least, longest_wait_ms));
    };
    const auto set_quiet = [&adapter, milliseconds](const std::string& text) {
      const std::size_t equals = text.rfind('=');
      (equals == std::string::npos ? adapter.quiet : adapter.quiet_after[text.substr(0, equals)]) =
          milliseconds(text.substr(equals + 1), 0);
    };
    arguments.group("Running");
    arguments.number("-j,--jobs", runner_.jobs, "Adapters at a time, for each rank", 1, 256);
    arguments.texts("--only", "ID", runner_.only, "Only the tests whose id starts so");
    arguments.number("--retries", runner_.retries, "Run an inconclusive test up to N times more");
    arguments
        .custom("--quiet-ms", "[LABEL=]N",
                "Silence that counts as quiescence (default 500), or that after LABEL", set_quiet)
        .repeatable();
    arguments.custom(
        "--reply-ms", "N", "Time for a reply, on top of that (default 5,000)",
        [&adapter, milliseconds](const std::string& text) { adapter.reply = milliseconds(text, 1); });
  }

  const Arguments* arguments_ = nullptr;
  std::string path_;
  std::string contract_;
  bool online_ = false;
  testrun::RunnerOptions runner_;
  testrun::OnlineOptions model_;
};

}  // namespace

std::unique_ptr<Subcommand> test_command() { return std::make_unique<TestCommand>(); }

}  // namespace trawl::cli
