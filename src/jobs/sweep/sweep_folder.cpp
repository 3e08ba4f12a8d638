#include "jobs/sweep/sweep_folder.hpp"

#include <filesystem>

#include "base/files.hpp"

namespace trawl {
namespace {

constexpr std::string_view sweep_summary_format = "trawl sweep 1";
constexpr std::string_view sweep_run_format = "trawl sweep run 1";

constexpr const char* revision_suffix = ".2";

std::optional<std::string> read_run(const std::string& path) {
  if (!file_exists(path)) return std::nullopt;
  return std::string(unseal(sweep_run_format, read_file(path, SIZE_MAX), path));
}

}  // namespace

SweepFolder::SweepFolder(std::string folder) : folder_(std::move(folder)) {
  require_own_folder(folder_, marker, "checkpoint of a sweep");
  if (file_exists(folder_ + '/' + marker)) (void)read_summary(folder_);
  make_folder(folder_);
  lock_.emplace(folder_);
}

std::optional<std::string> SweepFolder::find(const std::string& key) const {
  return read_run(folder_ + "/result-" + key + revision_suffix);
}

std::optional<std::string> SweepFolder::find_of_first_revision(const std::string& key) const {
  return read_run(folder_ + "/result-" + key);
}

void SweepFolder::keep(const std::string& key, const std::string& envelope) const {
  write_file(folder_ + "/result-" + key + revision_suffix, seal(sweep_run_format, envelope));
  std::error_code ignored;
  std::filesystem::remove_all(checkpoint_of(key), ignored);
}

std::string SweepFolder::checkpoint_of(const std::string& key) const { return folder_ + "/run-" + key; }

void SweepFolder::write_summary(const Json& summary) const {
  write_file(folder_ + '/' + marker, seal(sweep_summary_format, summary.indented()));
}

Json SweepFolder::read_summary(const std::string& folder) {
  const std::string path = folder + '/' + marker;
  return Json::parse(unseal(sweep_summary_format, read_file(path), path));
}

}  // namespace trawl
