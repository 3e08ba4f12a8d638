#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace trawl::engine {

/// What mpirun or srun has told this process through its environment. Reading it does not start MPI.
struct Launch {
  std::uint64_t rank = 0;
  std::uint64_t tasks = 1;  ///< 1 also where the launcher does not say
  /// The launcher offers PMI or PMIx, through which ranks find each other.
  bool has_pmi = false;
  /// The launcher started another program, such as a shell, and that started this one.
  bool is_inherited = false;
  /// That program is the terminal of `srun --pty`, where no other task runs what is typed.
  bool is_interactive = false;

  /// Nothing without a launcher.
  [[nodiscard]] static std::optional<Launch> of_this_process();
};

/// A task can start MPI once. True if no earlier program of this task has had that turn.
[[nodiscard]] bool take_turn_at_mpi();

/// How the MPI library that is loaded describes itself, as in "Open MPI v4.1.4, package: ...".
[[nodiscard]] std::string mpi_library();

/// Whether that library is only safe for several threads in turn if it expects them all at once.
[[nodiscard]] bool needs_thread_multiple(const std::string& library);

}  // namespace trawl::engine
