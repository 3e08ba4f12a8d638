#pragma once

#include <cstdint>
#include <stop_token>
#include <string>

#include "jobs/sweep/grid.hpp"
#include "jobs/sweep/sweep.hpp"

namespace trawl {

/// One combination's check, as a sweep hands it to a rank.
struct SweepTask {
  std::size_t combination = 0;
  std::string packed_model;
  std::string checkpoint;  ///< its own folder, if it has one

  [[nodiscard]] std::string to_text() const;
  [[nodiscard]] static SweepTask from_text(const std::string& text);
};

/// What one run may use.
struct RunShare {
  unsigned threads = 1;
  std::uint64_t memory = 0;
  std::uint64_t max_states = 0;
  /// A run that does not fit is repeated with more memory, which is quicker than going on with files.
  bool more_memory_follows = false;
};

[[nodiscard]] CheckOptions check_options_of(const SweepOptions& options, const Grid& grid,
                                            std::size_t combination);
/// The arguments of trawl that check this combination.
[[nodiscard]] std::vector<std::string> check_words(const SweepOptions& options, const Grid& grid,
                                                   std::size_t combination);

/// Runs the check in a process of its own, where no failure can spoil another run. Returns its envelope.
[[nodiscard]] std::string run_in_child(const SweepOptions& options, const Grid& grid, const SweepTask& task,
                                       const RunShare& share, const std::stop_token& stop);
/// Collective. Runs the check on all ranks together, and returns its envelope on rank 0.
[[nodiscard]] std::string run_on_all_ranks(Session& session, const SweepOptions& options, const Grid& grid,
                                           const SweepTask& task);

/// The envelope of a run that went wrong.
[[nodiscard]] std::string failed_run(const SweepOptions& options, const InputError& error, int code);

}  // namespace trawl
