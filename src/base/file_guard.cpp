#include "base/file_guard.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/files.hpp"

namespace trawl {
namespace {

using Inode = std::pair<dev_t, ino_t>;

std::optional<Inode> inode_of_stream(int stream) {
  struct stat status {};
  if (::fstat(stream, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return Inode{status.st_dev, status.st_ino};
}

/// What a path leads to.
struct FileIdentity {
  explicit FileIdentity(const std::string& path) : name(resolved_path(path)) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) return;
    is_device_or_pipe = !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
    if (S_ISREG(status.st_mode)) inode = {status.st_dev, status.st_ino};
    is_empty = status.st_size == 0;
  }

  [[nodiscard]] bool is(const FileIdentity& other) const {
    return name == other.name || (inode && inode == other.inode);
  }

  std::filesystem::path name;
  std::optional<Inode> inode;  ///< of a regular file
  bool is_device_or_pipe = false;
  bool is_empty = true;
};

struct ClaimedOutput {
  OutputClaim claim;
  FileIdentity file;
  bool is_refused = false;

  [[nodiscard]] bool takes(const FileIdentity& other) const {
    if (file.is(other)) return true;
    const std::filesystem::path inside = other.name.lexically_relative(file.name);
    return claim.uses_entry && !inside.empty() && claim.uses_entry(inside.begin()->native());
  }
};

class FileGuard {
 public:
  void start() {
    const std::scoped_lock lock(mutex_);
    has_started_ = true;
    input_names_.clear();
    input_inodes_.clear();
    outputs_.clear();
  }

  void note_input(const std::string& path) {
    const FileIdentity file(path);
    if (file.is_device_or_pipe) return;
    const std::scoped_lock lock(mutex_);
    if (!has_started_) return;
    input_names_.insert(file.name);
    if (file.inode) input_inodes_.insert(*file.inode);
    for (ClaimedOutput& output : outputs_)
      if (!output.claim.uses_entry && output.file.is(file)) refuse_as_input(output);
  }

  bool is_input(const std::string& path) {
    const FileIdentity file(path);
    const std::scoped_lock lock(mutex_);
    return reads(file);
  }

  void claim(const OutputClaim& claim) {
    const std::scoped_lock lock(mutex_);
    if (std::ranges::any_of(outputs_, [&](const ClaimedOutput& known) {
          return known.claim.path == claim.path && known.claim.option == claim.option && !known.is_refused;
        }))
      return;
    // It stays in the list if it is refused, so that no other output takes its place.
    ClaimedOutput& output = outputs_.emplace_back(ClaimedOutput{claim, FileIdentity(claim.path), true});
    if (!output.file.is_device_or_pipe) {
      if (!claim.uses_entry && reads(output.file)) refuse_as_input(output);
      require_no_clash(output);
    }
    if (!claim.uses_entry) {
      if (output.file.inode && !names_open_stream(claim.path)) require_replaceable(output);
      require_writable(claim.path);
    }
    output.is_refused = false;
  }

  bool may_write(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(outputs_, [&](const ClaimedOutput& output) {
      return output.claim.path == path && !output.is_refused;
    });
  }

 private:
  [[noreturn]] static void refuse(ClaimedOutput& output, std::string message, std::string hint) {
    output.is_refused = true;
    throw InputError(
        Diagnostic{.place = {output.claim.path}, .message = std::move(message), .hint = std::move(hint)});
  }

  [[noreturn]] static void refuse_as_input(ClaimedOutput& output) {
    refuse(output, "this file is read, and cannot take the output",
           fmt::format("give {} another name", output.claim.option));
  }

  [[nodiscard]] bool reads(const FileIdentity& file) const {
    return input_names_.contains(file.name) ||
           (file.inode && (input_inodes_.contains(*file.inode) || file.inode == standard_input_));
  }

  void require_no_clash(ClaimedOutput& output) {
    for (ClaimedOutput& other : outputs_) {
      const bool both_append = names_open_stream(output.claim.path) && names_open_stream(other.claim.path);
      const bool both_folders = output.claim.uses_entry && other.claim.uses_entry;
      if (&other == &output || both_append || both_folders) continue;
      if (!other.takes(output.file) && !output.takes(other.file)) continue;
      other.is_refused = true;
      refuse(output,
             fmt::format("{} and {} would write the same file", other.claim.option, output.claim.option),
             "give each its own name");
    }
  }

  static void require_replaceable(ClaimedOutput& output) {
    const OutputClaim& claim = output.claim;
    if (output.file.inode == inode_of_stream(STDOUT_FILENO) ||
        output.file.inode == inode_of_stream(STDERR_FILENO))
      refuse(output, fmt::format("this file takes what trawl prints, which {} would replace", claim.option),
             "give each its own name");
    if (!output.file.is_empty && !claim.is_earlier_output(claim.path))
      refuse(output,
             fmt::format("this file is not {} as trawl wrote it, so it is not replaced", claim.content),
             fmt::format("{} is followed by the name to write to; give another, or remove this file",
                         claim.option));
    if (::access(claim.path.c_str(), W_OK) != 0)
      refuse(output, "cannot write this file: it is write-protected", "");
  }

  std::mutex mutex_;
  bool has_started_ = false;
  std::optional<Inode> standard_input_ = inode_of_stream(STDIN_FILENO);
  std::set<std::filesystem::path> input_names_;
  std::set<Inode> input_inodes_;
  std::vector<ClaimedOutput> outputs_;
};

FileGuard& file_guard() {
  static FileGuard guard;
  return guard;
}

}  // namespace

void start_guarding_files() { file_guard().start(); }
void note_input(const std::string& path) { file_guard().note_input(path); }
bool is_input(const std::string& path) { return file_guard().is_input(path); }
void claim_output(const OutputClaim& claim) { file_guard().claim(claim); }
bool may_write(const std::string& path) { return file_guard().may_write(path); }

}  // namespace trawl
