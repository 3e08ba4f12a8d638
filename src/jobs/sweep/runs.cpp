#include "jobs/sweep/runs.hpp"

#include <fmt/core.h>

#include <csignal>

#include "base/files.hpp"
#include "base/process.hpp"
#include "jobs/check/check.hpp"
#include "jobs/common/stored.hpp"
#include "report/envelope.hpp"

namespace trawl {
namespace {

/// Options under which a check finds the task's model in `folder`.
CheckOptions with_model_in(const TemporaryFolder& folder, const SweepOptions& options, const Grid& grid,
                           const SweepTask& task) {
  CheckOptions check = check_options_of(options, grid, task.combination);
  check.model.prepared = folder.path();
  check.checkpoint = task.checkpoint;
  write_file(prepared_path(model_to_check(check)), task.packed_model, FileWriter::Sync::no);
  return check;
}

}  // namespace

std::string SweepTask::to_text() const {
  return fmt::format("{} {}", combination, checkpoint) + '\0' + packed_model;
}

SweepTask SweepTask::from_text(const std::string& text) {
  const std::size_t folder = text.find(' ') + 1;
  const std::size_t model = text.find('\0') + 1;
  return {std::stoul(text), text.substr(model), text.substr(folder, model - 1 - folder)};
}

CheckOptions check_options_of(const SweepOptions& options, const Grid& grid, std::size_t combination) {
  CheckOptions check = options.check;
  check.model.read.defines = grid.defines(combination);
  check.model.read.comparable = true;
  return check;
}

std::vector<std::string> check_words(const SweepOptions& options, const Grid& grid, std::size_t combination) {
  std::vector<std::string> words{"check"};
  words.insert(words.end(), options.shared_words.begin(), options.shared_words.end());
  for (const std::string& define : grid.defines(combination)) words.push_back("-D" + define);
  return words;
}

std::string run_in_child(const SweepOptions& options, const Grid& grid, const SweepTask& task,
                         const RunShare& share, const std::stop_token& stop) {
  const TemporaryFolder folder;
  const CheckOptions check = with_model_in(folder, options, grid, task);
  const std::string result_file = folder.path() + "/result.json";
  Command command{.arguments = check_words(options, grid, task.combination),
                  .environment = {fmt::format("{}=1", sweep_run_variable)},
                  .time_limit = std::chrono::years(10),
                  .stop_signal = SIGUSR1};
  std::vector<std::string>& words = command.arguments;
  // This name still leads to our own code after the program's file has been replaced.
  words.insert(words.begin(), "/proc/self/exe");
  words.insert(words.end(), {"--prepared", folder.path(), "--json", result_file, "--quiet", "--threads",
                             std::to_string(share.threads), "--memory", std::to_string(share.memory)});
  if (share.max_states != 0) words.insert(words.end(), {"--max-states", std::to_string(share.max_states)});
  if (share.more_memory_follows) words.emplace_back("--no-spill");
  if (!check.checkpoint.empty()) words.insert(words.end(), {"--checkpoint", check.checkpoint});
  if (!check.checkpoint.empty() && check.checkpoint_every)
    words.insert(words.end(), {"--checkpoint-every", fmt::format("{:f}", check.checkpoint_every->count())});

  const CommandResult ended = run_command(command, stop);
  if (file_exists(result_file)) return read_file(result_file, SIZE_MAX);
  return failed_run(
      options, InputError(describe_failure({.arguments = {"the run"}}, ended), ended.errors.substr(0, 1000)),
      exit_code::failure);
}

std::string run_on_all_ranks(Session& session, const SweepOptions& options, const Grid& grid,
                             const SweepTask& task) {
  RunOptions run = session.options();
  run.silent = true;
  Session inner("check", run, session.exchange());
  const TemporaryFolder folder;
  try {
    (void)run_check(inner, with_model_in(folder, options, grid, task));
  } catch (const InputError& error) {
    return failed_run(options, error, exit_code::bad_input);
  } catch (const SharedFailure& error) {
    return failed_run(options, InputError(error.what()), exit_code::failure);
  }
  return session.is_root() ? envelope(inner.result()).indented() : "";
}

std::string failed_run(const SweepOptions& options, const InputError& error, int code) {
  return envelope({.command = "check",
                   .model = options.check.model.read.paths.at(0),
                   .warnings = error.warnings(),
                   .error = error.diagnostic(),
                   .further_errors = {error.errors().begin() + 1, error.errors().end()},
                   .error_code = code})
      .indented();
}

}  // namespace trawl
