#include "jobs/submit/job_folder.hpp"

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "base/files.hpp"
#include "base/process.hpp"
#include "jobs/common/session.hpp"
#include "jobs/common/stored.hpp"

namespace trawl {
namespace {

constexpr std::string_view job_format = "trawl job 1";
constexpr std::chrono::minutes scheduler_patience(2);

Json job_description(const std::string& path) {
  return Json::parse(unseal(job_format, read_file(path), path));
}

/// With --clusters, squeue names the cluster first, even without a heading.
std::string state_in(const std::string& listing) {
  std::istringstream lines(listing);
  for (std::string line; std::getline(lines, line);)
    if (!line.starts_with("CLUSTER:")) return line;
  return "";
}

}  // namespace

bool JobFolder::exists() const { return file_exists(file("job")); }

void JobFolder::describe(Scheduler scheduler, const std::string& checkpoint) const {
  const Json json(Json::Object{{"scheduler", scheduler == Scheduler::slurm ? "slurm" : "pbs"},
                               {"checkpoint", checkpoint}});
  write_file(file("job"), seal(job_format, json.indented()));
}

std::string JobFolder::checkpoint() const {
  const std::string named = job_description(file("job"))["checkpoint"].string();
  return named.empty() || named.starts_with('/') ? named : path_ + '/' + named;
}

bool JobFolder::uses_slurm() const { return job_description(file("job"))["scheduler"].string() == "slurm"; }

std::string JobFolder::submit() const {
  Command command{.arguments = {"qsub", "job.sh"}, .folder = path_, .time_limit = scheduler_patience};
  if (uses_slurm()) command.arguments = {"sbatch", "--parsable", "job.sh"};
  // Inside an allocation these are that job's, and srun refuses one kind beside the new job's other kind.
  for (const char* const name : {"SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU", "SLURM_MEM_PER_GPU"})
    ::unsetenv(name);
  const CommandResult result = run_command(command);
  if (!result.succeeded())
    throw SharedFailure(describe_failure(command, result) + (result.errors.empty() ? "" : ":\n") +
                        result.errors.substr(0, result.errors.find_last_not_of('\n') + 1));
  // A site's filter may print lines before the id, and Slurm adds the cluster's name after it.
  std::string id = result.output.substr(0, result.output.find_last_not_of('\n') + 1);
  id = id.substr(id.rfind('\n') + 1);
  if (const std::size_t mark = id.find(';'); mark != std::string::npos) {
    write_file(file("job-cluster"), id.substr(mark + 1) + '\n');
    id.erase(mark);
  }
  if (!file_exists(file("job-id"))) write_file(file("job-id"), id + '\n');
  return id;
}

std::string JobFolder::first_line(const char* name) const {
  const std::string text = file_exists(file(name)) ? read_file(file(name)) : "";
  return text.substr(0, text.find('\n'));
}

std::string JobFolder::id() const { return first_line("job-id"); }

std::size_t JobFolder::starts() const {
  return file_exists(file("starts"))
             ? static_cast<std::size_t>(std::ranges::count(read_file(file("starts")), '\n'))
             : 0;
}

std::optional<int> JobFolder::exit_code() const {
  const std::optional<std::uint64_t> code = parse_count(first_line("exit-code"));
  return code ? std::optional(static_cast<int>(*code)) : std::nullopt;
}

std::optional<std::string> JobFolder::queue_state() const {
  const std::string job = id();
  if (job.empty()) return std::nullopt;
  Command command{.arguments = {"qstat", job}, .time_limit = scheduler_patience};
  if (uses_slurm()) command.arguments = {"squeue", "-h", "-j", job, "-o", "%T"};
  if (const std::string cluster = first_line("job-cluster"); !cluster.empty())
    command.arguments.push_back("--clusters=" + cluster);
  const CommandResult result = run_command(command);
  if (result.succeeded()) return uses_slurm() ? state_in(result.output) : "in the queue";
  for (const char* const gone : {"Invalid job id", "Unknown Job Id", "Job has finished"})
    if (result.errors.find(gone) != std::string::npos) return "";
  return std::nullopt;
}

}  // namespace trawl
