#pragma once

#include <cstdint>
#include <string>

#include "jobs/common/session.hpp"
#include "jobs/submit/options.hpp"

namespace trawl {

/// The families of MPI libraries whose launchers take different options. MPICH stands for its kin too.
enum class MpiFamily : std::uint8_t { openmpi, mpich, intel, cray };

/// What the script must say to suit this cluster.
struct Site {
  MpiFamily mpi = MpiFamily::openmpi;
  std::string srun_plugin;  ///< for `srun --mpi`; empty if the MPI's own launcher starts the ranks
  // Of one node, for PBS, which gives a job only what it asks for.
  unsigned cores = 0;
  std::uint64_t memory = 0;
};

/// Completes the user's choices from the MPI library and the scheduler. Throws InputError if they do not fit.
[[nodiscard]] Site survey_site(Session& session, const SubmitOptions& options);

/// Throws InputError if the folder, or the nearest one above it that exists, cannot hold a program.
void require_executable_folder(const std::string& folder);

}  // namespace trawl
