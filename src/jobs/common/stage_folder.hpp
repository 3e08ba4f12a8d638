#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/diagnostic.hpp"
#include "base/units.hpp"
#include "engine/common/options.hpp"
#include "engine/net/exchange.hpp"
#include "jobs/common/stored.hpp"

namespace trawl {

/// The folder of `--checkpoint`, for any job. It holds the job's record, which says what the job is and has
/// settled, and a subfolder for each saved stage: a search, or data of the job's own. A later run may have
/// any number of ranks. A save that fails gives a warning, and leaves the one before it standing.
///
/// Unless it says otherwise, each function is collective.
class StageFolder {
 public:
  struct Kind {
    const char* marker;        ///< the record's file name
    std::string_view format;   ///< its first words, as in "trawl check 1"
    std::string_view purpose;  ///< as in "checkpoint of a check"
  };
  struct Settings {
    std::string path;
    std::optional<Seconds> period;  ///< between saves, if the user has chosen
    /// The record of a job that starts afresh.
    std::string record;
    /// Gets the record that is there, on rank 0. Throws InputError if it is another job's.
    std::function<void(const std::string& saved)> vet;
    std::function<void(const Diagnostic&)> warn;
  };

  /// Takes the folder for this run. Throws InputError, and changes nothing, if it is in use, damaged or not
  /// this job's. Throws SharedFailure if the first record cannot be written.
  StageFolder(engine::Exchange& exchange, const Kind& kind, Settings settings);

  /// Not collective. The saved record, or else the fresh one.
  [[nodiscard]] const std::string& record() const noexcept { return settings_.record; }
  /// False if it could not be saved.
  bool write_record(std::string record);
  /// Not collective, and needs no lock. Throws InputError.
  [[nodiscard]] static std::string read_record(const std::string& path, const Kind& kind);

  /// Not collective. For a search that resumes from this stage and saves to it. `key` stands for its model.
  [[nodiscard]] engine::CheckpointOptions search(const std::string& stage, std::string key);

  /// Adds data to a stage. What each rank has added between two commits is a stream of parts.
  class Writer {
   public:
    /// The stage keeps what it holds. Throws InputError if it is damaged.
    Writer(StageFolder& folder, std::string stage);

    /// Not collective. A part should have some megabytes.
    void add(std::string_view part);
    /// Makes all ranks' parts count. False if a save has failed, after which this writer saves no more.
    bool commit();
    /// Whether a period has passed since the last commit.
    [[nodiscard]] bool is_due();

   private:
    StageFolder& folder_;
    std::string stage_;
    std::vector<std::vector<std::uint64_t>> commits_;  ///< each has the number of parts, by rank
    std::uint64_t parts_ = 0;
    std::string failure_;
    engine::Clock::time_point last_commit_ = engine::Clock::now();
  };

  /// Who reads which parts. Either way they keep their order, by commit and then by rank.
  enum class Share : std::uint8_t { parts, whole_streams, all_to_first_rank };
  /// False if the stage has no commit. Throws InputError if it is damaged.
  bool read(const std::string& stage, Share share, const std::function<void(std::string_view part)>& take);

  /// Frees a stage's room, and that of those whose names go on with `+`.
  void remove(const std::string& stage);

  /// Not collective. How many saves have failed in this run.
  [[nodiscard]] unsigned failed_saves() const noexcept { return failed_saves_; }

 private:
  [[nodiscard]] std::string path_of(const std::string& name) const { return settings_.path + '/' + name; }
  [[nodiscard]] std::chrono::milliseconds period() const;
  [[nodiscard]] std::vector<std::vector<std::uint64_t>> read_commits(const std::string& stage);
  void open();
  /// Rank 0 does it. False, with a warning, if it throws std::system_error.
  bool save_on_first_rank(const std::function<void()>& save);
  void note_failure(const std::string& message);

  engine::Exchange& exchange_;
  Kind kind_;
  Settings settings_;
  std::optional<FolderLock> lock_;
  unsigned failed_saves_ = 0;
};

}  // namespace trawl
