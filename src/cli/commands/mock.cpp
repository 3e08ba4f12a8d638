#include "jobs/testrun/mock.hpp"

#include <iostream>

#include "cli/shared_options.hpp"
#include "cli/subcommand.hpp"
#include "cli/testing_options.hpp"

namespace trawl::cli {
namespace {

class MockCommand : public Subcommand {
 public:
  Arguments::Usage usage() const override {
    return {"mock",
            "Let a model play the program under test",
            {"trawl test suite -- trawl mock mutant.pml --input '^(order|pay)$' --seed 1"}};
  }

  void declare(Arguments& arguments, RunOptions& run) override {
    declare_model_path(arguments, model_);
    arguments.number("--seed", seed_, "Seed of its choices among outputs");
    declare_events(arguments, observe_);
    declare_error_tolerance(arguments, observe_);
    declare_reading(arguments, model_);
    declare_quiet(arguments, run);
  }

  int run(Session& session) override {
    const LoadedModel model = load_model(session, model_);
    const iolts::System system =
        suite::observe(session, *model.specification, session.result().model, observe_);
    try {
      testrun::Mock mock(system, seed_);
      std::ios::sync_with_stdio(false);
      for (std::string line; !mock.has_quit() && std::getline(std::cin, line);)
        session.console().print_data(mock.answer(line) + '\n');
    } catch (const iolts::ModelFailure& failure) {
      throw suite::model_error(system, failure.what());
    }
    return exit_code::holds;
  }
  bool uses_ranks() const override { return false; }

 private:
  ModelOptions model_;
  suite::ObserveOptions observe_;
  std::uint64_t seed_ = 0;
};

}  // namespace

std::unique_ptr<Subcommand> mock_command() { return std::make_unique<MockCommand>(); }

}  // namespace trawl::cli
