#include "jobs/submit/script.hpp"

#include <fmt/core.h>
#include <job_templates.hpp>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/diagnostic.hpp"
#include "base/process.hpp"

namespace trawl {
namespace {

/// The most that Slurm's --signal takes.
constexpr std::uint64_t longest_warning_seconds = 65535;

/// Replaces each @NAME@. What is put in is not looked at again, so the user's text stays as it is.
std::string filled(std::string_view text, const std::map<std::string_view, std::string>& values) {
  std::string script;
  text = text.substr(0, text.find_last_not_of('\n') + 1);
  while (!text.empty()) {
    const std::size_t end = text[0] == '@' ? text.find('@', 1) : 0;
    const auto value = end != 0 ? values.find(text.substr(1, end - 1)) : values.end();
    script += value != values.end() ? value->second : text.substr(0, 1);
    text.remove_prefix(value != values.end() ? end + 1 : 1);
  }
  return script;
}

std::uint64_t whole_seconds(Seconds duration) {
  return static_cast<std::uint64_t>(std::ceil(duration.count()));
}

std::uint64_t seconds_for_saving(const SubmitOptions& options) {
  const std::uint64_t walltime = whole_seconds(options.walltime.value());
  if (!options.save_before)
    return std::clamp<std::uint64_t>(walltime / 10, std::min<std::uint64_t>(120, walltime / 4), 1800);
  const std::uint64_t seconds = whole_seconds(*options.save_before);
  if (seconds >= walltime) throw InputError("--save-before must be shorter than --walltime");
  if (seconds > longest_warning_seconds) throw InputError("--save-before must be at most 18h");
  return seconds;
}

/// Schedulers read their directives by rules of their own, so nothing there can be quoted.
void require_plain(const char* option, const std::string& name) {
  if (name.find_first_of(" \t\r\n#'\"\\") != std::string::npos)
    throw InputError(fmt::format("{}: a name has no blanks, quotes or #", option));
}

/// sbatch takes only one of --mem, --mem-per-cpu and --mem-per-gpu.
bool has_own_memory_option(const SubmitOptions& options) {
  const bool has_one = std::ranges::any_of(options.scheduler_options, [](const std::string& option) {
    return option.starts_with("--mem-per-") || option.starts_with("--mem=") || option.starts_with("--mem ");
  });
  if (has_one && options.memory != 0) throw InputError("--mem and a --scheduler-option both ask for memory");
  return has_one;
}

/// With --mem=0, Slurm leaves in place what the job from which this one was submitted had been granted.
std::string forget_inherited_memory(const SubmitOptions& options) {
  if (options.scheduler != Scheduler::slurm || options.memory != 0 || has_own_memory_option(options))
    return "";
  return "# This job has all of the memory. These would be another job's, from which it was submitted.\n"
         "unset SLURM_MEM_PER_NODE SLURM_MEM_PER_CPU\n";
}

/// One rank on each node, free to use all of its cores.
std::string mpirun_line(MpiFamily mpi, bool slurm) {
  if (mpi == MpiFamily::openmpi) return "mpirun --map-by ppr:1:node --bind-to none";
  const char* const nodes =
      slurm ? R"("$SLURM_JOB_NUM_NODES")" : R"sh("$(sort -u "$PBS_NODEFILE" | wc -l)")sh";
  return fmt::format("mpiexec -n {} {}", nodes,
                     mpi == MpiFamily::cray    ? "--ppn 1 --cpu-bind none"
                     : mpi == MpiFamily::intel ? "-ppn 1 -genv I_MPI_PIN 0"
                                               : "-ppn 1 -bind-to none");
}

std::string directives(const SubmitOptions& options, const Site& site) {
  require_plain("--mpi", site.srun_plugin);
  require_plain("--partition", options.partition);
  require_plain("--account", options.account);
  const std::uint64_t seconds = whole_seconds(options.walltime.value());
  const std::string walltime =
      fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  const std::uint64_t megabytes = site.memory >> 20;
  const bool slurm = options.scheduler == Scheduler::slurm;

  std::vector<std::string> lines;
  if (slurm) {
    lines = {"--job-name=trawl",    fmt::format("--nodes={}", options.nodes),
             "--ntasks-per-node=1", "--exclusive",
             "--time=" + walltime,  "--requeue",
             "--output=job.log",    "--open-mode=append"};
    if (!has_own_memory_option(options))
      lines.push_back(megabytes == 0 ? "--mem=0" : fmt::format("--mem={}M", megabytes));
    if (!site.srun_plugin.empty())
      lines.push_back(fmt::format("--signal=USR1@{}", seconds_for_saving(options)));
  } else {
    lines = {"-N trawl",
             "-S /bin/bash",
             fmt::format("-l select={}:mpiprocs=1:mem={}mb:ncpus={}", options.nodes, megabytes, site.cores),
             "-l place=scatter:excl",
             "-l walltime=" + walltime,
             "-j oe",
             "-V"};
  }
  if (!options.partition.empty()) lines.push_back((slurm ? "--partition=" : "-q ") + options.partition);
  if (!options.account.empty()) lines.push_back((slurm ? "--account=" : "-A ") + options.account);
  for (const std::string& option : options.scheduler_options) {
    if (!option.starts_with('-') || option.find_first_of("\r\n") != std::string::npos)
      throw InputError("--scheduler-option takes one line that starts with a dash",
                       "as in --scheduler-option=--qos=long");
    lines.push_back(option);
  }

  std::string text;
  for (const std::string& line : lines)
    text += fmt::format("{}{} {}", text.empty() ? "" : "\n", slurm ? "#SBATCH" : "#PBS", line);
  return text;
}

}  // namespace

std::string job_script(const SubmitOptions& options, const Site& site, const JobPlan& plan) {
  const bool slurm = options.scheduler == Scheduler::slurm;
  const std::uint64_t seconds_to_save = whole_seconds(options.walltime.value()) - seconds_for_saving(options);
  // Always in quotes, which tells a reader and shellcheck that it is no command.
  const auto as_value = [](const std::string& text) {
    const std::string word = shell_quoted({text});
    return word.starts_with('\'') ? word : '\'' + word + '\'';
  };
  return filled(job_template,
                {{"DIRECTIVES", directives(options, site)},
                 {"JOB_FOLDER", as_value(plan.job_folder)},
                 {"ARGUMENTS", shell_quoted(plan.arguments)},
                 {"MAX_RESTARTS", std::to_string(options.max_restarts)},
                 {"GO_ON", filled(slurm ? again_slurm_template : again_pbs_template, {})},
                 {"WORKING_FOLDER", as_value(plan.working_folder)},
                 {"CHECKPOINT", as_value(plan.checkpoint)},
                 {"MEMORY", forget_inherited_memory(options)},
                 {"PROLOGUE", plan.prologue},
                 {"COMPILER", as_value(environment_value("CC"))},
                 {"JOB_ID_VARIABLE", slurm ? "SLURM_JOB_ID" : "PBS_JOBID"},
                 {"LAUNCH", filled(site.srun_plugin.empty() ? launch_mpirun_template : launch_srun_template,
                                   {{"SECONDS_TO_SAVE", std::to_string(seconds_to_save)},
                                    {"PLUGIN", shell_quoted({site.srun_plugin})},
                                    {"MPIRUN", mpirun_line(site.mpi, slurm)}})}}) +
         '\n';
}

}  // namespace trawl
