#include "jobs/testrun/mock.hpp"

#include <unistd.h>

#include <iostream>

#include "base/process.hpp"
#include "cli/shared_options.hpp"
#include "cli/subcommand.hpp"
#include "cli/testing_options.hpp"
#include "jobs/common/toolkit.hpp"
#include "jobs/testrun/adapter.hpp"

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
    declare_model_path(arguments, model_, Files::several);
    arguments.number("--seed", seed_, "Seed of its choices among outputs");
    declare_optional_number(arguments, "--mutant", mutant_,
                            "Play this mutant of a contract, as test --mutants numbers them");
    arguments_ = &arguments;
    declare_events(arguments, observe_);
    declare_error_tolerance(arguments, observe_);
    declare_reading(arguments, model_);
    declare_quiet(arguments, run);
  }

  int run(Session& session) override {
    const LoadedModel model = load_model(session, model_);
    if (const auto make_player = toolkit_of(*model.language).player) {
      refuse_model_options();
      serve(session, *make_player(*model.specification, mutant_.value_or(0)));
      return exit_code::holds;
    }
    if (mutant_) throw InputError("--mutant is for contracts");
    const iolts::System system =
        suite::observe(session, *model.specification, session.result().model, observe_);
    try {
      testrun::Mock mock(system, seed_);
      serve(session, mock);
    } catch (const iolts::ModelFailure& failure) {
      throw suite::model_error(system, failure.what());
    }
    return exit_code::holds;
  }
  bool uses_ranks() const override { return false; }

 private:
  static void serve(Session& session, testrun::Player& mock) {
    for (const auto& [variable, stream] :
         {std::pair(testrun::request_variable, STDIN_FILENO), {testrun::reply_variable, STDOUT_FILENO}})
      if (const std::string named = environment_value(variable);
          !named.empty() && ::dup2(std::atoi(named.c_str()), stream) < 0)
        throw InputError(std::string("$") + variable + " names no open descriptor");
    std::ios::sync_with_stdio(false);
    for (std::string line; !mock.has_quit() && std::getline(std::cin, line);)
      session.console().print_data(mock.answer(line) + '\n');
  }

  void refuse_model_options() const {
    for (const auto& [option, value] : arguments_->given())
      if (option->group == "Events" || !model_.read.outside.empty())
        throw InputError(
            "the mock of a contract is its checker, which has no options for events or for the model");
  }

  const Arguments* arguments_ = nullptr;
  std::optional<std::uint64_t> mutant_;
  ModelOptions model_;
  suite::ObserveOptions observe_;
  std::uint64_t seed_ = 0;
};

}  // namespace

std::unique_ptr<Subcommand> mock_command() { return std::make_unique<MockCommand>(); }

}  // namespace trawl::cli
