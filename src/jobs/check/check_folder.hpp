#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jobs/check/context.hpp"
#include "jobs/common/stage_folder.hpp"

namespace trawl {

struct PlannedSearch;

/// What a checkpoint folder says about its check, beside the states that the engine saves there.
struct CheckRecord {
  struct Search {
    std::string name;
    /// Once nothing is left to do. Its traces have no model.
    std::optional<Outcome> outcome;
    std::vector<Diagnostic> warnings;
  };
  std::string model;
  std::string model_key;
  std::string options_key;
  std::vector<Search> searches;
  /// What the searches' saved states are filed under: the options' key of the run that began them.
  std::string states_key = options_key;
  /// Of the searches' meaning. It goes up when a kind of search is found to have been unsound.
  std::uint64_t revision = 2;
  /// Of the reductions with which its searches began.
  std::uint64_t edition = Reductions::latest_edition;
};

/// The folder of `check --checkpoint`. Making one and decide() are collective.
class CheckFolder {
 public:
  static constexpr const char* marker = "check";

  /// Takes the folder for this run. Throws InputError, and changes nothing, if it is in use, damaged or holds
  /// another check.
  CheckFolder(const CheckContext& context, const std::vector<PlannedSearch>& plan);

  /// What an earlier run has settled, or else what `search` finds now, resuming and saving as it goes.
  [[nodiscard]] Outcome decide(std::size_t index, const std::function<Outcome()>& search);
  [[nodiscard]] bool is_settled(std::size_t index) const {
    return record_.searches.at(index).outcome.has_value();
  }
  /// Whether the last save of some search has failed.
  [[nodiscard]] bool has_lost_work() const noexcept { return has_lost_work_; }

  /// Collective. The Reductions::edition with which a check in this folder must go on.
  [[nodiscard]] static std::uint8_t edition_in(Session& session, const std::string& folder);
  /// Throws InputError.
  [[nodiscard]] static CheckRecord read(const std::string& folder);
  [[nodiscard]] static std::string search_folder(const std::string& folder, std::size_t index);
  /// All options that can change a verdict, a count or a trace, and so neither resources nor output.
  [[nodiscard]] static std::string key_of_options(const CheckContext& context);
  /// What the run that holds the folder wrote last about its search; null if nothing.
  [[nodiscard]] static Json read_progress(const std::string& folder);

 private:
  void open(const std::vector<PlannedSearch>& plan);
  void remove_states(std::size_t index) const;
  void note_progress(std::size_t index, const engine::Progress& progress, std::uint64_t memory);
  [[nodiscard]] Outcome recall(const CheckRecord::Search& search) const;

  const CheckContext& context_;
  const std::string folder_;
  CheckRecord record_;
  std::optional<StageFolder> stages_;
  bool has_lost_work_ = false;
  std::optional<engine::Progress> last_progress_;
};

}  // namespace trawl
