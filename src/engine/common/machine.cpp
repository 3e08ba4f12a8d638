#include "engine/common/machine.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>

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

}  // namespace

std::uint64_t resident_bytes() { return kernel_number("/proc/self/status", "VmRSS:").value_or(0) << 10; }

std::optional<std::uint64_t> cgroup_memory_left(const std::string& root) {
  std::optional<std::uint64_t> least;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::string mount = root + (unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory");
    // Any ancestor may hold the limit, and a container sees its own group as the top.
    for (std::string group = line.substr(line.find('/'));; group.erase(group.rfind('/'))) {
      const std::string folder = mount + group;
      if (const auto limit = kernel_number(folder + (unified ? "/memory.max" : "/memory.limit_in_bytes"))) {
        const std::uint64_t used =
            kernel_number(folder + "/memory.stat", unified ? "anon" : "total_rss").value_or(0);
        least = std::min(least.value_or(*limit), *limit - std::min(*limit, used));
      }
      if (group.empty()) break;
    }
  }
  return least;
}

unsigned usable_cores() {
  std::array<cpu_set_t, 16> cores{};
  if (sched_getaffinity(0, sizeof cores, cores.data()) != 0) return 1;
  return static_cast<unsigned>(CPU_COUNT_S(sizeof cores, cores.data()));
}

unsigned default_threads(const Exchange& exchange) {
  // Ranks that are bound have cores of their own; others share the host's.
  const auto share = static_cast<unsigned>(get_nprocs() / exchange.ranks_on_host());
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
  const std::uint64_t mine = host / 10 * 9 / static_cast<std::uint64_t>(exchange.ranks_on_host());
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
