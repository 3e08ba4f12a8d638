#include "cli/shared_options.hpp"
#include "cli/subcommand.hpp"
#include "cli/testing_options.hpp"
#include "jobs/common/interrupt.hpp"
#include "jobs/testrun/model_replay.hpp"
#include "jobs/testrun/online.hpp"
#include "jobs/testrun/stand_alone.hpp"
#include "toolkits/contract/mutation.hpp"

namespace trawl::cli {
namespace {

class TestCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {"test",
            "Test a real program",
            {"trawl test suite --jobs 4 --junit report.xml -- ./adapter",
             "trawl test suite --only 4fb0 --debug -- gdb --args ./adapter",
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

    arguments.group("Debugging a test");
    arguments.flag("--debug", debug_,
                   "As --protocol-fds; the adapter gets the terminal, and all the time it needs");
    arguments.text("--replay", "FILE", replay_model_,
                   "In place of a program, show the test's run in this model");
    constexpr const char* frameworks[] = {"pytest", "gtest"};
    declare_named<testrun::Framework>(arguments, "--export", frameworks, framework_,
                                      "Print the tests as a source file that runs the adapter without trawl");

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
    require_consistent(session);
    runner_.adapter.interrupt = &interrupt_flag();
    if (debug_ || protocol_fds_)
      runner_.adapter.streams = debug_ ? testrun::AdapterStreams::terminal : testrun::AdapterStreams::own;
    if (debug_) runner_.adapter.reply = testrun::Milliseconds(longest_wait_ms);
    if (framework_) {
      const auto tests = testrun::read_tests(session, suite::Suite::open(path_), runner_.only);
      session.result().judged = false;
      session.console().print_data(stand_alone_tests(*framework_, tests, runner_.adapter));
      return exit_code::holds;
    }
    if (!replay_model_.empty()) {
      model_.model.read.paths = {replay_model_};
      return testrun::replay_in_model(session, {path_, runner_.only, model_.model, model_.observe});
    }
    if (!contract_.empty()) return testrun::run_mutants(session, path_, contract_, runner_);
    model_.model.read.paths = {path_};
    return online_ ? testrun::run_online(session, model_, runner_)
                   : testrun::run_suite(session, path_, runner_);
  }

  bool uses_ranks() const override { return replay_model_.empty() && !framework_; }

 private:
  static constexpr const char* online_group = "Online testing";
  static constexpr std::uint64_t longest_wait_ms = 1'000'000'000;

  void require_consistent(const Session& session) const {
    const bool has_program = !runner_.adapter.command.empty(), replays = !replay_model_.empty();
    if (!contract_.empty() && (has_program || online_ || !runner_.only.empty() || debug_ || framework_))
      throw InputError("--mutants takes a whole suite, and no program");
    if (replays && (has_program || online_ || runner_.only.empty() || debug_ || framework_))
      throw InputError("--replay takes a suite and --only ID, and no program");
    if (!has_program && contract_.empty() && !replays)
      throw InputError("the program to test is missing",
                       "put its adapter after --, as in: trawl test suite -- ./adapter");
    for (const auto& [option, value] : arguments_->given()) {
      const bool needs_model = option->group == "Events" || option->group == "Reading the model";
      if (!online_ && (option->group == online_group || (needs_model && !replays)))
        throw InputError(option->names + " goes with --online" + (needs_model ? " or --replay" : ""));
    }
    if (online_ && (!runner_.only.empty() || runner_.retries != 0))
      throw InputError("--only and --retries go with a suite, and not with --online");
    if (framework_ && (online_ || session.options().json == "-"))
      throw InputError("--export prints the tests of a suite, and goes with neither --online nor --json -");
    if (debug_ && (runner_.jobs > 1 || session.exchange().size() > 1))
      throw InputError("--debug runs one adapter at a time, on one rank");
  }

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
    arguments.flag("--protocol-fds", protocol_fds_,
                   "Talk on the descriptors $TRAWL_REQUEST_FD and $TRAWL_REPLY_FD");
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
  std::string replay_model_;
  std::optional<testrun::Framework> framework_;
  bool online_ = false;
  bool protocol_fds_ = false;
  bool debug_ = false;
  testrun::RunnerOptions runner_;
  testrun::OnlineOptions model_;
};

}  // namespace

std::unique_ptr<Subcommand> test_command() { return std::make_unique<TestCommand>(); }

}  // namespace trawl::cli
