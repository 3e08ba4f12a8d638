#pragma once

#include <functional>
#include <future>
#include <optional>

#include "engine/checkpoint/manifest.hpp"
#include "engine/checkpoint/state_file.hpp"
#include "engine/runtime/visited_states.hpp"

namespace trawl::engine {

/// Saves one search and resumes it. Its functions are collective, except those that are const.
///
/// Each rank appends its new levels to a file of its own, and then rank 0 replaces the manifest. On resuming,
/// each file is read by one rank, which sends the states on to their owners.
class Checkpointer {
 public:
  /// Reads the manifest, if there is one. Throws InputError.
  Checkpointer(const Model& model, const SearchOptions& options, WorkerPool& workers, VisitedStates& visited);

  [[nodiscard]] bool can_resume() const { return !manifest_.runs.empty(); }
  /// Fills the visited, or says why it could not. Throws InputError.
  [[nodiscard]] Stop resume(SearchTotals& totals);

  /// On this rank.
  [[nodiscard]] bool due() const { return !begun_ && Clock::now() >= next_save_; }
  /// The disk is still at work on this rank's part of the save that has begun.
  [[nodiscard]] bool is_flushing() const;
  [[nodiscard]] Clock::duration time_saving() const { return time_saving_; }
  /// Saves the finished levels, and with `survives` also those states. False if it failed.
  bool save(const SearchTotals& totals, const std::function<bool(StateId)>& survives = {},
            std::uint64_t stage = 0);
  /// The halves of save(). Between them the search may go on, while threads of their own wait for the disk.
  bool begin_save(const SearchTotals& totals, const std::function<bool(StateId)>& survives = {},
                  std::uint64_t stage = 0);
  /// Does nothing if no save has begun.
  bool finish_save();
  /// As StateSpace::load_survivors().
  [[nodiscard]] std::optional<std::uint64_t> load_survivors(const std::function<void(StateId)>& survives);

 private:
  /// A save whose states are written, and whose manifest is not.
  struct Begun {
    Manifest manifest;
    std::uint64_t levels;
    std::uint64_t changes;  ///< of the store
    Clock::time_point start;
  };

  /// What a save has appended to one of this rank's files.
  struct Extension {
    std::string path;
    std::uint64_t old_length;
    std::future<void> flush;
  };

  /// Gives back the room that a failed save took. No manifest may name it yet.
  void withdraw_extensions();
  /// Sets the next save's time, and reports a failure. False if there was one.
  bool conclude(const std::optional<std::string>& failure);
  [[nodiscard]] std::string path_of(std::uint64_t serial, std::uint64_t rank) const;
  [[nodiscard]] std::vector<StateFileReader> readers_for(const FileSet& files) const;
  [[nodiscard]] bool has_usable_keys(const FileSet& files) const;
  [[nodiscard]] Stop load_levels(const FileSet& files);
  /// Collective. Calls `survives` for those of all ranks' states that this rank stores, and counts them.
  std::uint64_t find_on_owners(const StateList& states, const std::function<void(StateId)>& survives);
  // These two return the message of a failure on any rank.
  [[nodiscard]] std::optional<std::string> write_files(Manifest& next,
                                                       const std::function<bool(StateId)>& survives);
  [[nodiscard]] std::optional<std::string> extend(FileSet& files, std::uint64_t levels,
                                                  const std::function<LevelSize(std::uint64_t)>& size_of,
                                                  IdRange ids, const std::function<bool(StateId)>& wanted);
  void write_states(StateFileWriter& writer, IdRange ids, const std::function<bool(StateId)>& wanted);
  void summarise(CheckpointSummary& summary);
  /// Removes the files that earlier manifests or unfinished saves have left.
  void remove_strays(const Manifest& manifest) const;

  const SearchOptions& options_;
  const CheckpointOptions& where_;
  WorkerPool& workers_;
  Exchange& exchange_;
  VisitedStates& visited_;
  /// What is on disk.
  Manifest manifest_;
  std::optional<Begun> begun_;
  std::vector<Extension> extensions_;
  std::uint64_t saved_levels_ = 0;
  bool has_own_files_ = false;
  std::uint64_t saved_changes_ = 0;
  std::uint64_t layout_probe_ = 0;
  Clock::time_point last_save_ = Clock::now();
  Clock::time_point next_save_;
  Clock::duration time_saving_{};
};

}  // namespace trawl::engine
