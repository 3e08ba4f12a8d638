#pragma once

#include <chrono>
#include <cstddef>
#include <stop_token>
#include <string>
#include <vector>

namespace trawl {

struct Command {
  std::vector<std::string> arguments;  ///< the first is looked up in PATH; no shell is involved
  std::string input;
  std::vector<std::string> environment;  ///< NAME=VALUE, on top of ours
  std::string folder;                    ///< the working folder, if not ours
  std::chrono::milliseconds time_limit = std::chrono::hours(24);
  /// If not 0, a stop request sends this signal, and leaves it to the program to end.
  int stop_signal = 0;
  std::size_t output_limit = std::size_t{1} << 30;
};

struct CommandResult {
  enum class End { exited, signalled, not_started, out_of_time, too_much_output, cancelled };
  End end = End::not_started;
  int code = 0;  ///< the exit code, the signal, or errno
  std::string output;
  std::string errors;

  [[nodiscard]] bool succeeded() const noexcept { return end == End::exited && code == 0; }
};

/// Runs a program to its end. Past a limit, or at a stop request, it is killed, with all that it started.
[[nodiscard]] CommandResult run_command(const Command& command, const std::stop_token& stop = {});

/// Why the program did not succeed, as in "cc exited with code 1".
[[nodiscard]] std::string describe_failure(const Command& command, const CommandResult& result);

/// The words as a shell would read them back.
[[nodiscard]] std::string shell_quoted(const std::vector<std::string>& words);

/// The variable's value; empty if it is not set.
[[nodiscard]] std::string environment_value(const char* name);

/// The words of $CC, or else "cc".
[[nodiscard]] std::vector<std::string> c_compiler();

}  // namespace trawl
