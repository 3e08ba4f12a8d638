#include <csignal>
#include <cstdio>

#include "cli/subcommand.hpp"
#include "jobs/common/interrupt.hpp"

int main(int argc, char** argv) {
  using namespace trawl;
  // A reader that leaves early, or a limit on file size, must not cost the results: the write fails instead.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  catch_scheduler_warning();
  try {
    const std::unique_ptr<engine::Exchange> exchange = engine::join_ranks();
    const int code = cli::dispatch({argv + 1, argv + argc}, *exchange);
    // mpirun takes the first code that it sees, and kills the ranks that still have something to say.
    return static_cast<int>(exchange->reduce(exchange->rank() == 0 ? code : 0, engine::Reduce::greatest));
  } catch (const InputError& error) {
    std::fputs(render(error.diagnostic(), "error").c_str(), stderr);
    return exit_code::bad_input;
  } catch (const std::exception& error) {
    std::fputs(render({.message = error.what()}, "error").c_str(), stderr);
    return exit_code::failure;
  }
}
