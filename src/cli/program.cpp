#include <sys/prctl.h>

#include <csignal>
#include <cstdio>

#include "base/file_guard.hpp"
#include "base/process.hpp"
#include "cli/ranks.hpp"
#include "cli/subcommand.hpp"
#include "jobs/common/interrupt.hpp"
#include "jobs/common/own_model.hpp"
#include "jobs/sweep/sweep.hpp"
#include "toolkits/registry.hpp"

namespace trawl {

int cli::run_command_line(int argc, char** argv) {
  // A reader that leaves early, or a limit on file size, must not cost the results: the write fails instead.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  catch_scheduler_warning();
  start_guarding_files();
  install_toolkits(registered_toolkits());
  try {
    // A run of a sweep must not outlive the sweep.
    if (!environment_value(sweep_run_variable).empty()) ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    const std::vector<std::string> words(argv + 1, argv + argc);
    const Ranks ranks(words);
    if (ranks.is_idle()) return 0;
    engine::Exchange& exchange = ranks.exchange();
    const int code = cli::dispatch(words, exchange);
    // mpirun takes the first code that it sees, and kills the ranks that still have something to say.
    return static_cast<int>(exchange.reduce(exchange.rank() == 0 ? code : 0, engine::Reduce::greatest));
  } catch (const InputError& error) {
    std::fputs(render(error.diagnostic(), "error").c_str(), stderr);
    return exit_code::bad_input;
  } catch (const std::exception& error) {
    std::fputs(render({.message = error.what()}, "error").c_str(), stderr);
    return exit_code::failure;
  }
}

int run_program(int argc, char** argv, const std::string& model_name,
                std::function<Definition(Parameters&)> define) {
  adopt_own_model({.name = model_name, .program = argv[0], .define = std::move(define)});
  return cli::run_command_line(argc, argv);
}

}  // namespace trawl
