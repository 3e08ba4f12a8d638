#pragma once

#include <optional>
#include <string>

#include "jobs/submit/options.hpp"

namespace trawl {

/// The folder of a batch job, as `submit` and the job's script fill it.
class JobFolder {
 public:
  explicit JobFolder(std::string path) : path_(std::move(path)) {}

  [[nodiscard]] const std::string& path() const noexcept { return path_; }
  [[nodiscard]] std::string file(const char* name) const { return path_ + '/' + name; }
  [[nodiscard]] bool exists() const;

  void describe(Scheduler scheduler, const std::string& checkpoint) const;
  /// The folder of its checkpoint; empty if its command makes none.
  [[nodiscard]] std::string checkpoint() const;
  /// Hands job.sh to the scheduler, and returns the job's id.
  std::string submit() const;

  [[nodiscard]] std::string id() const;
  [[nodiscard]] std::size_t starts() const;
  /// Nothing until the job has ended for good.
  [[nodiscard]] std::optional<int> exit_code() const;
  /// The scheduler's word for the job; empty once it has left the queue. Nothing if the scheduler is silent.
  [[nodiscard]] std::optional<std::string> queue_state() const;

 private:
  [[nodiscard]] bool uses_slurm() const;
  [[nodiscard]] std::string first_line(const char* name) const;

  std::string path_;
};

}  // namespace trawl
