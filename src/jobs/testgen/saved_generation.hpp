#pragma once

#include <functional>
#include <optional>
#include <string>

#include "jobs/common/stage_folder.hpp"
#include "jobs/suite/manifest.hpp"
#include "jobs/testgen/cover.hpp"

namespace trawl::testgen {

/// The tests as they go into the suite. All but `tests` is the same on all ranks.
struct ChosenTests {
  Alphabet alphabet;
  Goals goals;
  std::vector<std::string> closings;  ///< as in a Draft
  suite::Coverage coverage;
  std::uint64_t empty_traces = 0;
  std::uint64_t spurious = 0;
  /// This rank's range of them.
  Candidates tests;
};

/// The folder of `testgen --checkpoint`. Its stages are the searches, the chosen tests, and the Journal of
/// what is written. Without a folder it saves and finds nothing. Its functions are collective.
class SavedGeneration {
 public:
  static constexpr StageFolder::Kind kind{"testgen", "trawl testgen 1", "checkpoint of a test generation"};
  static constexpr const char* main_search = "search";
  static constexpr const char* tests_stage = "tests";
  static constexpr const char* journal_stage = "written";

  /// Throws InputError if the folder is in use, damaged or another generation's.
  SavedGeneration(Session& session, const LoadedModel& model, const Options& options);

  /// Null without a checkpoint.
  [[nodiscard]] StageFolder* folder() noexcept { return folder_ ? &*folder_ : nullptr; }
  [[nodiscard]] std::optional<engine::CheckpointOptions> search(const std::string& stage);

  /// The run that an earlier generation has found in this search, or else what `find` finds. It gets the name
  /// of the search's stage.
  [[nodiscard]] std::optional<Path> next_run(
      const std::function<std::optional<Path>(const std::string&)>& find);

  /// With the session's searches and warnings.
  void save(const ChosenTests& chosen);
  [[nodiscard]] std::optional<ChosenTests> load(Context& context);

  /// Removes the stages, and notes the number of tests for `trawl status`.
  void finish(const std::string& tests);

 private:
  Session& session_;
  std::string key_;
  std::optional<StageFolder> folder_;
  unsigned runs_ = 0;
};

/// For `trawl status`, on one rank.
void show_saved_generation(Session& session, const std::string& folder, bool running);

}  // namespace trawl::testgen
