#include "jobs/common/cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <vector>

#include "base/files.hpp"
#include "base/process.hpp"

namespace trawl {
namespace {

std::string cache_root() {
  if (std::string chosen = environment_value("TRAWL_CACHE"); !chosen.empty()) return chosen;
  if (const std::string base = environment_value("XDG_CACHE_HOME"); base.starts_with('/'))
    return base + "/trawl";
  const std::string home = environment_value("HOME");
  return home.empty() ? "" : home + "/.cache/trawl";
}

bool only_user_writes(const struct stat& status) {
  return status.st_uid == ::geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace

Cache::Cache(std::string_view section) {
  const std::string root = cache_root();
  if (root.empty()) {
    problem_ = "neither $TRAWL_CACHE nor $HOME is set";
    return;
  }
  folder_ = fmt::format("{}/{}", root, section);
  std::error_code ignored;
  std::filesystem::create_directories(root, ignored);
  // Code is loaded from here, so nobody else may be able to put it here.
  struct stat status {};
  if ((::mkdir(folder_.c_str(), 0700) != 0 && errno != EEXIST) || ::lstat(folder_.c_str(), &status) != 0)
    problem_ = fmt::format("cannot create {}: {}", folder_, std::generic_category().message(errno));
  else if (!S_ISDIR(status.st_mode) || !only_user_writes(status))
    problem_ = folder_ + " is not a folder that only you can write";
}

std::optional<std::string> Cache::find(const std::string& name) const {
  std::string path = folder_ + '/' + name;
  struct stat status {};
  if (!problem_.empty() || ::lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_uid != ::geteuid())
    return std::nullopt;
  ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return path;
}

std::optional<std::filesystem::file_time_type> Cache::time_of(const std::string& name) const {
  std::error_code missing;
  const auto time = std::filesystem::last_write_time(folder_ + '/' + name, missing);
  return problem_.empty() && !missing ? std::optional(time) : std::nullopt;
}

std::optional<std::string> Cache::keep(const std::string& name, std::string_view bytes) const {
  if (!problem_.empty()) return std::nullopt;
  std::string path = folder_ + '/' + name;
  try {
    // Checking the same model again and again should not pay for a look at the whole folder.
    const bool grows = !file_exists(path) || bytes.size() > most_bytes / most_files;
    write_file(path, bytes, FileWriter::Sync::no);
    if (grows) trim(path);
  } catch (const std::system_error&) {
    ::unlink(path.c_str());
    return std::nullopt;
  }
  return path;
}

void Cache::trim(const std::string& newest) const {
  struct Entry {
    std::time_t used;
    std::size_t bytes;
    std::string path;
  };
  std::vector<Entry> entries;
  for (const auto& file : std::filesystem::directory_iterator(folder_)) {
    // $TRAWL_CACHE may name a folder that has the user's own files in it.
    const std::string stem = file.path().stem();
    const bool is_ours =
        stem.starts_with(".trawl-") ||
        (stem.size() == 32 && stem.find_first_not_of("0123456789abcdef") == std::string::npos);
    struct stat status {};
    if (is_ours && file.path() != newest && ::lstat(file.path().c_str(), &status) == 0)
      entries.push_back({status.st_mtime, static_cast<std::size_t>(status.st_size), file.path()});
  }
  std::ranges::sort(entries, std::greater(), &Entry::used);
  std::size_t files = 1;
  std::size_t bytes = 0;
  for (const Entry& entry : entries) {
    bytes += entry.bytes;
    if (++files > most_files || bytes > most_bytes) ::unlink(entry.path.c_str());
  }
}

}  // namespace trawl
