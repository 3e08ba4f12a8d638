#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/arguments.hpp"
#include "jobs/common/session.hpp"

namespace trawl::cli {

/// One of trawl's commands: its options as members, and what it does with them.
class Subcommand {
 public:
  virtual ~Subcommand() = default;

  [[nodiscard]] virtual Arguments::Usage usage() const = 0;
  virtual void declare(Arguments& arguments, RunOptions& run) = 0;
  /// Returns the exit code, the same on all ranks. Session::result() is then written to the result files.
  [[nodiscard]] virtual int run(Session& session) = 0;
  /// For `submit`: reads and compiles now what run() will need. False if the command cannot do that.
  [[nodiscard]] virtual bool prepare(Session& /*session*/) { return false; }
  /// If not, rank 0 runs it as if there were no others.
  [[nodiscard]] virtual bool uses_ranks() const { return true; }

  /// What `--memory` and `--time` apply to, if it has them. A whole run has a Watchdog.
  enum class Limits : std::uint8_t {
    whole_run,
    whole_run_with_data,  ///< and standard output is no place for a verdict
    each_part,
  };
  [[nodiscard]] virtual Limits limits() const { return Limits::whole_run; }
};

/// In the order of `trawl --help`.
[[nodiscard]] std::vector<std::unique_ptr<Subcommand>> all_subcommands();

/// Runs a command line, less the program's name, and reports any error. Returns the exit code.
[[nodiscard]] int dispatch(std::vector<std::string> words, engine::Exchange& exchange);
/// dispatch(), with all that a process must do around it.
[[nodiscard]] int run_command_line(int argc, char** argv);

/// The man page, in roff.
[[nodiscard]] std::string man_page();

}  // namespace trawl::cli
