#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"

namespace trawl {

enum class Scheduler : std::uint8_t { slurm, pbs };
enum class Launcher : std::uint8_t { usual, srun, mpirun };

struct SubmitOptions {
  Scheduler scheduler = Scheduler::slurm;
  Launcher launcher = Launcher::usual;  ///< srun where Slurm has a plugin for the MPI, or else mpirun
  std::string srun_plugin;
  unsigned nodes = 1;
  std::optional<Seconds> walltime;
  std::optional<Seconds> save_before;
  std::uint64_t memory = 0;  ///< for each node; 0 for all of it
  unsigned cores = 0;        ///< for each node, under PBS; 0 for all
  std::string partition;
  std::string account;
  std::vector<std::string> scheduler_options;
  std::string job_folder;
  std::string prologue_file;
  unsigned max_restarts = 100;
  bool dry_run = false;
  bool wait = false;
};

}  // namespace trawl
