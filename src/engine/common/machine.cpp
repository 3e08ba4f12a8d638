#include "engine/common/machine.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <fstream>
#include <vector>

#include "engine/common/numa.hpp"

namespace trawl::engine {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;

/// The number after the word `name` in a file of the kernel's, or the first word if there is no name.
std::optional<std::uint64_t> kernel_number(const std::string& path, const std::string& name = "") {
  std::ifstream file(path);
  for (std::string word; !name.empty() && file >> word && word != name;) {
  }
  std::uint64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

std::uint64_t environment_number(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::strtoull(text, nullptr, 10) : 0;
}

/// The folders of the process's control group and of those above it, since any of them may hold a limit. A
/// container sees its own group as the top. `controller` matters for version 1 of the interface.
std::vector<std::string> cgroup_folders(const std::string& root, const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::size_t first = line.find(':') + 1;
    const std::size_t path = line.find(":/", first);
    if (path == std::string::npos) continue;
    const std::string controllers = line.substr(first, path - first);
    if (!controllers.empty() && (',' + controllers + ',').find(',' + controller + ',') == std::string::npos)
      continue;
    const std::string mount = root + "/sys/fs/cgroup" + (controllers.empty() ? "" : '/' + controller);
    for (std::string group = line.substr(path + 1);; group.erase(group.rfind('/'))) {
      folders.push_back(mount + group);
      if (group.empty()) break;
    }
  }
  return folders;
}

/// Read once, since limits on processor time seldom change.
unsigned cores_of_quota() {
  static const unsigned cores = cgroup_cores().value_or(UINT_MAX);
  return cores;
}

}  // namespace

std::uint64_t resident_bytes() { return kernel_number("/proc/self/status", "VmRSS:").value_or(0) << 10; }

std::optional<std::uint64_t> cgroup_memory_left(const std::string& root) {
  std::optional<std::uint64_t> least;
  for (const std::string& folder : cgroup_folders(root, "memory")) {
    // Past memory.high the group is throttled, which without swap is as good as stopped.
    for (const char* const file : {"/memory.max", "/memory.high", "/memory.limit_in_bytes"}) {
      const std::optional<std::uint64_t> limit = kernel_number(folder + file);
      if (!limit) continue;
      // Files in memory, such as those of /dev/shm, cannot be dropped like other cached files.
      const auto count = [&](const char* name) { return kernel_number(folder + "/memory.stat", name); };
      const std::uint64_t used = count("anon").value_or(count("total_rss").value_or(0)) +
                                 count("total_shmem").value_or(count("shmem").value_or(0));
      least = std::min(least.value_or(*limit), *limit - std::min(*limit, used));
    }
  }
  return least;
}

std::optional<unsigned> cgroup_cores(const std::string& root) {
  std::optional<unsigned> least;
  for (const std::string& folder : cgroup_folders(root, "cpu")) {
    // Without a limit, the quota is "max" or -1.
    std::int64_t quota = 0;
    std::int64_t period = 0;
    std::ifstream(folder + "/cpu.max") >> quota >> period;
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
    if (quota <= 0 || period <= 0) continue;
    const auto cores = static_cast<unsigned>((quota + period - 1) / period);
    least = std::min(least.value_or(cores), cores);
  }
  return least;
}

unsigned affinity_cores() {
  std::array<cpu_set_t, 16> cores{};
  if (sched_getaffinity(0, sizeof cores, cores.data()) != 0) return 1;
  return static_cast<unsigned>(CPU_COUNT_S(sizeof cores, cores.data()));
}

unsigned usable_cores() { return std::min(affinity_cores(), cores_of_quota()); }

unsigned default_threads(const Exchange& exchange) {
  // Ranks that are bound have cores of their own; others share the host's.
  const unsigned host = std::min(static_cast<unsigned>(get_nprocs()), cores_of_quota());
  const unsigned share = host / static_cast<unsigned>(exchange.ranks_on_host());
  return std::clamp(share, 1U, usable_cores());
}

std::uint64_t address_limit() {
  rlimit addresses{};
  getrlimit(RLIMIT_AS, &addresses);
  return addresses.rlim_cur;
}

std::uint64_t machine_memory() {
  struct sysinfo machine {};
  sysinfo(&machine);
  return (machine.totalram + machine.totalswap) * machine.mem_unit;
}

std::uint64_t default_memory(const Exchange& exchange) {
  std::uint64_t host = kernel_number("/proc/meminfo", "MemAvailable:").value_or(machine_memory() >> 10) << 10;
  host = std::min(host, cgroup_memory_left().value_or(host));
  for (const std::uint64_t granted :
       {environment_number("SLURM_MEM_PER_NODE"),
        environment_number("SLURM_MEM_PER_CPU") * environment_number("SLURM_CPUS_ON_NODE")}) {
    if (granted != 0) host = std::min(host, granted * mebibyte);
  }
  // The tenth that is left over is for page tables, the compiler and other programs.
  const std::uint64_t share = host / static_cast<std::uint64_t>(exchange.ranks_on_host());
  const std::uint64_t mine = std::min(share, memory_of_allowed_nodes().value_or(share)) / 10 * 9;
  // Each of a search's arrays reserves addresses for all of the budget.
  return std::min(mine, address_limit() / 10);
}

std::uint64_t memory_for_states(std::uint64_t limit, unsigned threads, std::uint64_t batch_bytes) {
  const std::uint64_t left = limit - std::min(limit, resident_bytes());
  // Scouts, traces, checkpoints and native code; each thread's buffers; page tables; batches.
  const std::uint64_t others = 24 * mebibyte + 2 * mebibyte * threads + limit / 64 + batch_bytes;
  return left - std::min(others, left / 4 * 3);
}

}  // namespace trawl::engine
