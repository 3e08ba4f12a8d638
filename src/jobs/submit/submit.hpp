#pragma once

#include <functional>
#include <string>
#include <vector>

#include "jobs/common/session.hpp"
#include "jobs/submit/job_folder.hpp"

namespace trawl {

/// The command that a job runs.
struct JobCommand {
  std::vector<std::string> arguments;  ///< with those that tie it to the job's folder
  std::string checkpoint;              ///< absolute, or within the job's folder; empty if it makes none
  /// Reads and compiles the model, as a command with these arguments will need it.
  std::function<void(const std::vector<std::string>&)> prepare;
  /// Arguments under which `prepare` compiles no more than it must, and writes only into this folder.
  std::function<std::vector<std::string>(const std::string& folder)> rehearsal;
};

/// The absolute path of a folder that the job may have. Throws InputError if `chosen` holds files.
[[nodiscard]] JobFolder choose_job_folder(const std::string& chosen);

/// Returns 0, or with `--wait` the job's exit code.
[[nodiscard]] int run_submit(Session& session, const SubmitOptions& options, const JobFolder& folder,
                             const JobCommand& command);

}  // namespace trawl
