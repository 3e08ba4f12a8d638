#include "engine/net/launch.hpp"

#include <fcntl.h>
#include <mpi.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <tuple>

#include "base/descriptor.hpp"
#include "base/process.hpp"
#include "base/units.hpp"

namespace trawl::engine {
namespace {

struct LauncherVariables {
  const char* sign;  ///< is set by this launcher
  const char* rank;
  const char* tasks;
  bool has_pmi = true;
};

/// A launcher that runs inside another's task comes first, since it passes that one's variables on.
constexpr std::array launchers{
    LauncherVariables{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    LauncherVariables{"PMI_RANK", "PMI_RANK", "PMI_SIZE"},
    LauncherVariables{"PMIX_RANK", "PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
    LauncherVariables{"PALS_RANKID", "PALS_RANKID", "SLURM_STEP_NUM_TASKS"},
    LauncherVariables{"SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", false}};

/// A launcher gives its tasks variables that it does not have itself.
bool parent_has_same(const char* variable) {
  const std::string mine = std::string(variable) + '=' + environment_value(variable);
  std::ifstream entries("/proc/" + std::to_string(::getppid()) + "/environ");
  for (std::string entry; std::getline(entries, entry, '\0');)
    if (entry == mine) return true;
  return false;
}

bool has_terminal() { return static_cast<bool>(Descriptor(::open("/dev/tty", O_RDONLY | O_CLOEXEC))); }

}  // namespace

std::optional<Launch> Launch::of_this_process() {
  for (const LauncherVariables& launcher : launchers) {
    if (environment_value(launcher.sign).empty()) continue;
    const bool is_inherited = parent_has_same(launcher.sign);
    const bool is_mpirun = &launcher == &launchers.front();
    return Launch{.rank = parse_count(environment_value(launcher.rank)).value_or(0),
                  .tasks = parse_count(environment_value(launcher.tasks)).value_or(1),
                  .has_pmi = launcher.has_pmi,
                  .is_inherited = is_inherited,
                  .is_interactive = is_inherited && !is_mpirun &&
                                    !environment_value("SLURM_PTY_PORT").empty() && has_terminal()};
  }
  return std::nullopt;
}

bool take_turn_at_mpi() {
  // PMI's launchers close the task's socket when MPI ends.
  if (const auto socket = parse_count(environment_value("PMI_FD"))) {
    pollfd watched{.fd = static_cast<int>(*socket), .events = POLLRDHUP};
    return ::poll(&watched, 1, 0) <= 0 || (watched.revents & (POLLHUP | POLLRDHUP)) == 0;
  }
  // PMIx leaves no such sign, but has a folder that it removes at the job's end.
  const std::string folder = environment_value("PMIX_SERVER_TMPDIR");
  if (folder.empty()) return true;
  const std::string note =
      folder + "/trawl-" + environment_value("PMIX_NAMESPACE") + '-' + environment_value("PMIX_RANK");
  return Descriptor(::open(note.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) || errno != EEXIST;
}

std::string mpi_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.data();
}

// Under MPI_THREAD_SERIALIZED these versions run UCX as if there were one thread, which can corrupt messages
// on InfiniBand. See pull request 12577 of Open MPI.
bool needs_thread_multiple(const std::string& library) {
  int first = 0;
  int second = 0;
  int third = 0;
  if (std::sscanf(library.c_str(), "Open MPI v%d.%d.%d", &first, &second, &third) != 3) return false;
  const std::tuple version(first, second, third);
  return version < std::tuple(4, 1, 7) || (first == 5 && version <= std::tuple(5, 0, 3));
}

}  // namespace trawl::engine
