#include "jobs/submit/site.hpp"

#include <fmt/core.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <map>
#include <sstream>
#include <vector>

#include "base/process.hpp"
#include "engine/common/machine.hpp"
#include "engine/net/launch.hpp"
#include "jobs/common/stored.hpp"

namespace trawl {
namespace {

constexpr std::chrono::seconds survey_patience(30);
/// PBS may count memory that its hook then keeps for the system.
constexpr std::uint64_t percent_of_node_memory = 95;

bool mentions(const std::string& text, const char* word) { return text.find(word) != std::string::npos; }

MpiFamily family_of(const std::string& library) {
  if (mentions(library, "Open MPI")) return MpiFamily::openmpi;
  if (mentions(library, "Intel(R) MPI")) return MpiFamily::intel;
  return mentions(library, "CRAY MPICH") ? MpiFamily::cray : MpiFamily::mpich;
}

/// Slurm's plugins through which the library finds the other ranks, the best first. See Slurm's MPI guide.
std::vector<std::string> plugins_for(const std::string& library) {
  switch (family_of(library)) {
    case MpiFamily::openmpi:
      return {"pmix"};
    case MpiFamily::cray:
      return {"cray_shasta", "pmi2"};
    case MpiFamily::intel:
      return {"pmi2"};
    case MpiFamily::mpich:
      break;
  }
  // MPICH lists the options that it was configured with.
  const bool uses_pmix = mentions(library, "--with-pmix") || mentions(library, "--with-pmi=pmix");
  return {uses_pmix && !mentions(library, "--with-pmix=no") ? "pmix" : "pmi2"};
}

/// Empty if srun does not tell, as on a machine without Slurm.
std::vector<std::string> plugins_of_slurm() {
  const CommandResult result =
      run_command({.arguments = {"srun", "--mpi=list"}, .time_limit = survey_patience});
  std::istringstream text(result.output + ' ' + result.errors);
  std::vector<std::string> words(std::istream_iterator<std::string>(text), {});
  // Every Slurm has this one.
  if (std::ranges::count(words, "none") == 0) words.clear();
  return words;
}

std::string choose_plugin(const SubmitOptions& options, const std::string& library) {
  const bool insists = options.launcher == Launcher::srun || !options.srun_plugin.empty();
  if (options.scheduler != Scheduler::slurm && insists)
    throw InputError("--launcher srun and --mpi need --scheduler slurm");
  if (options.launcher == Launcher::mpirun && insists) throw InputError("--mpi is for --launcher srun");
  if (options.scheduler != Scheduler::slurm || options.launcher == Launcher::mpirun) return "";
  if (!options.srun_plugin.empty()) return options.srun_plugin;

  const std::vector<std::string> wanted = plugins_for(library);
  const std::vector<std::string> offered = plugins_of_slurm();
  if (offered.empty()) return wanted.front();
  if (const auto found = std::ranges::find_first_of(wanted, offered); found != wanted.end()) return *found;
  if (insists)
    throw InputError(fmt::format("this MPI needs srun --mpi={}, which this Slurm lacks", wanted.front()),
                     "leave --launcher out, or name another plugin with --mpi");
  return "";
}

struct NodeSize {
  unsigned cores = 0;
  std::uint64_t memory = 0;

  bool operator<(const NodeSize& other) const {
    return std::pair(cores, memory) < std::pair(other.cores, other.memory);
  }
};

/// The size that most nodes have. pbsnodes gives each node a paragraph of lines such as `NAME = VALUE`.
std::optional<NodeSize> usual_pbs_node() {
  std::istringstream lines(
      run_command({.arguments = {"pbsnodes", "-a"}, .time_limit = survey_patience}).output + "\n\n");
  std::map<NodeSize, std::size_t> counts;
  NodeSize node;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string name;
    std::string equals;
    std::uint64_t number = 0;
    std::string unit;
    words >> name >> equals >> number >> unit;
    if (name == "resources_available.ncpus") node.cores = static_cast<unsigned>(number);
    if (name == "resources_available.mem" && !unit.empty())
      if (const std::size_t power = std::string_view("bkmgt").find(unit[0]); power != std::string_view::npos)
        node.memory = number << (10 * power);
    if (!name.empty()) continue;
    if (node.cores != 0 && node.memory != 0) ++counts[node];
    node = {};
  }
  if (counts.empty()) return std::nullopt;
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

void size_pbs_chunk(Session& session, Site& site) {
  std::optional<NodeSize> node = usual_pbs_node();
  if (!node) {
    node = {engine::affinity_cores(), engine::default_memory(session.exchange())};
    session.warn({.message = "pbsnodes does not tell the size of a node, so this machine's is asked for",
                  .hint = "give --cores and --mem"});
  }
  if (site.cores == 0) site.cores = node->cores;
  if (site.memory == 0) site.memory = node->memory / 100 * percent_of_node_memory;
}

}  // namespace

Site survey_site(Session& session, const SubmitOptions& options) {
  const std::string library = engine::mpi_library();
  Site site{family_of(library), choose_plugin(options, library), options.cores, options.memory};
  if (options.scheduler == Scheduler::slurm && options.cores != 0)
    throw InputError("--cores is for PBS", "under Slurm a job has all cores of its nodes");
  if (options.scheduler == Scheduler::pbs && (site.cores == 0 || site.memory == 0))
    size_pbs_chunk(session, site);
  return site;
}

void require_executable_folder(const std::string& folder) {
  std::filesystem::path existing = folder;
  while (existing.has_relative_path() && !file_exists(existing)) existing = existing.parent_path();
  struct statvfs system {};
  if (::statvfs(existing.c_str(), &system) == 0 && (system.f_flag & ST_NOEXEC) != 0)
    throw InputError(Diagnostic{
        .place = {folder},
        .message = "this file system is mounted noexec, so the job could not run its copy of trawl",
        .hint = "give --job-dir a folder elsewhere"});
}

}  // namespace trawl
