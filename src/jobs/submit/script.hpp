#pragma once

#include <string>
#include <vector>

#include "jobs/submit/options.hpp"
#include "jobs/submit/site.hpp"

namespace trawl {

/// What the job does. The folders are absolute.
struct JobPlan {
  std::string job_folder;
  std::string working_folder;
  std::vector<std::string> arguments;
  std::string checkpoint;  ///< empty if the command makes none
  std::string prologue;    ///< shell commands
};

/// The batch script, to be submitted from the job's folder. Throws InputError for options that do not fit.
[[nodiscard]] std::string job_script(const SubmitOptions& options, const Site& site, const JobPlan& plan);

}  // namespace trawl
