#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <random>
#include <set>
#include <system_error>

#include "base/diagnostic.hpp"
#include "base/file_guard.hpp"
#include "base/unsaved_files.hpp"

namespace trawl {
namespace {

[[noreturn]] void refuse_file(const std::string& path, std::string message, std::string hint = {}) {
  throw InputError(Diagnostic{.place = {path}, .message = std::move(message), .hint = std::move(hint)});
}

[[noreturn]] void fail_to_read(const std::string& path) {
  refuse_file(path, "cannot read this file: " + std::generic_category().message(errno));
}

[[noreturn]] void fail_to_write(const std::string& path) {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot write " + path);
}

/// The unfinished files and folders of this process. Recursive, for the thread that abandons them.
std::recursive_mutex drafts_mutex;
std::set<std::string> drafts;

void remove_draft(const std::string& path) {
  const std::scoped_lock lock(drafts_mutex);
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
  drafts.erase(path);
}

/// Some network file systems refuse, having done so already.
void sync_folder_of(const std::string& path) {
  const std::string folder = std::filesystem::path(path).replace_filename(".");
  if (const Descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)); opened)
    ::fsync(opened.get());
}

/// A batch job inherits $TMPDIR from a machine where it exists.
std::filesystem::path folder_for_temporary_files() {
  std::error_code missing;
  const std::filesystem::path chosen = std::filesystem::temp_directory_path(missing);
  return missing || ::access(chosen.c_str(), W_OK) != 0 ? "/tmp" : chosen;
}

}  // namespace

std::string read_file(const std::string& path, std::size_t limit) {
  if (const std::string* const text = unsaved_text(path)) return *text;
  note_input(path);
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_to_read(path);
  const auto require_within_limit = [&](std::size_t size) {
    if (size > limit) refuse_file(path, fmt::format("this file is longer than the limit of {} bytes", limit));
  };
  std::string bytes;
  if (struct stat status{}; ::fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode)) {
    require_within_limit(static_cast<std::size_t>(status.st_size));
    bytes.reserve(static_cast<std::size_t>(status.st_size));
  }
  std::array<char, 1 << 16> block;
  while (const ssize_t count = ::read(file.get(), block.data(), block.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_to_read(path);
    bytes.append(block.data(), static_cast<std::size_t>(count));
    require_within_limit(bytes.size());
  }
  return bytes;
}

std::string read_text_file(const std::string& path, std::size_t limit) {
  std::string text = read_file(path, limit);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    refuse_file(path, "this file is saved as UTF-16", "save it as UTF-8");
  if (text.find('\0') != std::string::npos)
    refuse_file(path, "this file has zero bytes, so it is binary or UTF-16", "save it as UTF-8 text");

  std::size_t kept = 0;
  for (std::size_t at = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; at < text.size(); ++at) {
    if (text[at] == '\r' && text[at + 1] == '\n') continue;
    text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
  return text;
}

std::string resolved_path(const std::string& path) {
  namespace fs = std::filesystem;
  constexpr int most_links = 40;  // as in the kernel
  std::error_code error;
  fs::path name = fs::absolute(path, error);
  // The library does not follow a link whose target is missing.
  for (int links = 0; links < most_links && fs::is_symlink(name, error); ++links)
    name = name.parent_path() / fs::read_symlink(name, error);
  const fs::path resolved = fs::weakly_canonical(name, error);
  if (error) return name;
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

bool names_open_stream(std::string_view path) {
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
}

FileWriter::FileWriter(std::string path, std::string_view draft_prefix) : path_(std::move(path)) {
  struct stat old {};
  const bool exists = ::stat(path_.c_str(), &old) == 0;
  if (exists && (!S_ISREG(old.st_mode) || names_open_stream(path_))) {
    file_ = Descriptor(::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  } else {
    // A rename would replace a symbolic link, and not what it names.
    if (std::error_code ignored; std::filesystem::is_symlink(path_, ignored)) path_ = resolved_path(path_);
    // Random, because hosts that share a file system also share process ids.
    const std::string name = fmt::format("{}{:08x}-{}", draft_prefix, std::random_device()(), ::getpid());
    draft_ = std::filesystem::path(path_).replace_filename(name);
    const mode_t mode = exists ? old.st_mode & 0777 : 0666;
    file_ = Descriptor(::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  }
  const int cause = errno;
  // Its folder may have been abandoned, which is no failure to report.
  const std::scoped_lock lock(drafts_mutex);
  if (!file_) throw std::system_error(cause, std::generic_category(), "cannot write " + path_);
  if (!draft_.empty()) drafts.insert(draft_);
}

FileWriter::~FileWriter() {
  if (!draft_.empty()) remove_draft(draft_);
}

void FileWriter::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file_.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail_to_write(path_);
    bytes.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
}

void FileWriter::commit(Sync sync) {
  if (sync == Sync::yes && !draft_.empty() && ::fsync(file_.get()) != 0) fail_to_write(path_);
  // A network file system may report a full disk only here.
  if (::close(file_.release()) != 0) fail_to_write(path_);
  if (draft_.empty()) return;
  const std::scoped_lock lock(drafts_mutex);
  if (::rename(draft_.c_str(), path_.c_str()) != 0) {
    // A file that is mounted by itself, as containers do, can only be written in place.
    if (errno != EBUSY) fail_to_write(path_);
    std::ofstream target(path_, std::ios::binary);
    std::ifstream source(draft_, std::ios::binary);
    if (source.peek() != EOF) target << source.rdbuf();
    target.close();
    if (!source || !target) fail_to_write(path_);
    return;
  }
  drafts.erase(std::exchange(draft_, {}));
  // The new name must be on disk before the caller deletes what it replaces.
  if (sync == Sync::yes) sync_folder_of(path_);
}

void write_file(const std::string& path, std::string_view bytes, FileWriter::Sync sync) {
  FileWriter writer(path);
  writer.append(bytes);
  writer.commit(sync);
}

void require_writable(const std::string& path) {
  struct stat status {};
  // Opening a pipe would wait for its reader, and closing it would tell the reader that we are done.
  if (path.empty() || (::stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode))) return;
  try {
    const FileWriter trial(path);
  } catch (const std::system_error& error) {
    refuse_file(path, "cannot write this file: " + error.code().message());
  }
}

Descriptor file_in_memory(std::string_view bytes) {
  Descriptor file(::memfd_create("trawl", MFD_CLOEXEC));
  if (!file) fail_to_write("a file in memory");
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = ::pwrite(file.get(), &bytes[done], bytes.size() - done, static_cast<off_t>(done));
    if (count <= 0) fail_to_write("a file in memory");
    done += static_cast<std::size_t>(count);
  }
  return file;
}

TemporaryFolder::TemporaryFolder() : TemporaryFolder(folder_for_temporary_files() / "trawl-") {}

TemporaryFolder::TemporaryFolder(const std::string& start)
    : path_(std::filesystem::absolute(start + "XXXXXX")) {
  const std::scoped_lock lock(drafts_mutex);
  if (::mkdtemp(path_.data()) == nullptr) fail_to_write(path_);
  drafts.insert(path_);
}

TemporaryFolder::~TemporaryFolder() { remove_draft(path_); }

void abandon_drafts() {
  drafts_mutex.lock();
  while (!drafts.empty()) remove_draft(std::string(*drafts.begin()));
}

}  // namespace trawl
