#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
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
  /// We can do without it: see limit_memory_of_commands().
  bool is_dispensable = false;
};

struct CommandResult {
  enum class End { exited, signalled, not_started, out_of_time, too_much_output, out_of_memory, cancelled };
  End end = End::not_started;
  int code = 0;  ///< the exit code, the signal, or errno
  std::string output;
  std::string errors;

  [[nodiscard]] bool succeeded() const noexcept { return end == End::exited && code == 0; }
};

/// Runs a program to its end. Past a limit, at a stop request, or when this process ends in whatever way, it
/// is killed, with all that it started.
[[nodiscard]] CommandResult run_command(const Command& command, const std::stop_token& stop = {});

/// From now on a program, all that it starts and this process may together occupy `bytes`. Past that, the
/// program is killed, and unless it is dispensable `exceeded` is called. Only while no program runs.
void limit_memory_of_commands(std::uint64_t bytes, std::function<void()> exceeded);
/// The resident size of this process.
[[nodiscard]] std::uint64_t memory_in_use();

/// Why the program did not succeed, as in "cc exited with code 1".
[[nodiscard]] std::string describe_failure(const Command& command, const CommandResult& result);

/// The words as a shell would read them back.
[[nodiscard]] std::string shell_quoted(const std::vector<std::string>& words);

/// The variable's value; empty if it is not set.
[[nodiscard]] std::string environment_value(const char* name);

/// The words of $CC, or else "cc".
[[nodiscard]] std::vector<std::string> c_compiler();

}  // namespace trawl
