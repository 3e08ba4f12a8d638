#pragma once

#include <optional>
#include <string>

#include "jobs/common/stored.hpp"
#include "report/json.hpp"

namespace trawl {

/// The checkpoint folder of a sweep. A run is filed under a key of its model and options, so a sweep that is
/// called again, also with other values, does only what is left. For rank 0.
class SweepFolder {
 public:
  static constexpr const char* marker = "sweep";

  /// Throws InputError if the folder is something else, or in use.
  explicit SweepFolder(std::string folder);

  /// The envelope of a settled run.
  [[nodiscard]] std::optional<std::string> find(const std::string& key) const;
  /// Likewise, for a run of revision 1 (jobs/check/first_revision.hpp).
  [[nodiscard]] std::optional<std::string> find_of_first_revision(const std::string& key) const;
  /// Drops the run's own checkpoint too.
  void keep(const std::string& key, const std::string& envelope) const;
  [[nodiscard]] std::string checkpoint_of(const std::string& key) const;

  /// For `trawl status`.
  void write_summary(const Json& summary) const;
  [[nodiscard]] static Json read_summary(const std::string& folder);

 private:
  std::string folder_;
  std::optional<FolderLock> lock_;
};

}  // namespace trawl
