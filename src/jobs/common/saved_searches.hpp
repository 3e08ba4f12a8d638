#pragma once

#include <functional>
#include <optional>
#include <string>

#include "jobs/common/stage_folder.hpp"

namespace trawl {

/// The searches that one stage of a job takes, in their order. None may resume another's states, so they are
/// saved as `stage`, `stage+1`, `stage+2` and so on.
class SavedSearches {
 public:
  using ProgressWatcher = std::function<void(const engine::Progress&)>;

  /// `key` stands for the model and options. The watcher is called on rank 0.
  SavedSearches(StageFolder& folder, std::string stage, std::string key, ProgressWatcher watcher)
      : folder_(folder), stage_(std::move(stage)), key_(std::move(key)), watcher_(std::move(watcher)) {}

  /// For the search that starts now. Nothing after one that did not settle: which search comes next may then
  /// differ from run to run.
  [[nodiscard]] std::optional<engine::CheckpointOptions> checkpoint() const {
    if (is_broken_off_) return {};
    return folder_.search(ended_ == 0 ? stage_ : stage_ + '+' + std::to_string(ended_), key_);
  }
  void note_progress(const engine::Progress& progress) const {
    if (!is_broken_off_) watcher_(progress);
  }
  void note_end(bool is_settled) {
    ++ended_;
    is_broken_off_ = is_broken_off_ || !is_settled;
  }

 private:
  StageFolder& folder_;
  std::string stage_;
  std::string key_;
  ProgressWatcher watcher_;
  std::size_t ended_ = 0;
  bool is_broken_off_ = false;
};

}  // namespace trawl
