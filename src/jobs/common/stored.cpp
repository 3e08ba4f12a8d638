#include "jobs/common/stored.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <xxhash.h>

#include <cerrno>
#include <filesystem>
#include <fstream>

#include "base/diagnostic.hpp"
#include "base/process.hpp"
#include "base/units.hpp"

namespace trawl {
namespace {

[[noreturn]] void refuse_stored(const std::string& path, std::string message, std::string hint = {}) {
  throw InputError(Diagnostic{.place = {path}, .message = std::move(message), .hint = std::move(hint)});
}

/// Empty if another run has the lock. These locks belong to the open file, so that is_held() cannot release
/// one, and work over NFS.
Descriptor locked_file(const std::string& folder) {
  Descriptor file(::open((folder + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file) refuse_stored(folder, "cannot write in this folder: " + std::generic_category().message(errno));
  struct flock lock {
    .l_type = F_WRLCK
  };
  // Any other error means a file system without locks, such as Lustre mounted without them.
  if (::fcntl(file.get(), F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES))
    return Descriptor();
  return file;
}

/// NFSv3 keeps the lock of a dead node. Slurm starts a job again only when it has given the last start up.
bool is_from_earlier_start(const std::string& lock, const std::string& job, std::uint64_t start) {
  std::string holder;
  std::uint64_t holders_start = 0;
  return std::ifstream(lock) >> holder >> holders_start && holder == job && holders_start < start;
}

}  // namespace

std::string content_key(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string seal(std::string_view format, std::string_view bytes) {
  return fmt::format("{} {}\n", format, content_key(bytes)).append(bytes);
}

std::string_view unseal(std::string_view format, std::string_view sealed, const std::string& file) {
  const std::string_view heading = sealed.substr(0, sealed.find('\n'));
  const std::string_view bytes = sealed.substr(std::min(heading.size() + 1, sealed.size()));
  if (heading == fmt::format("{} {}", format, content_key(bytes))) return bytes;
  const bool other_version = heading.starts_with(format.substr(0, format.rfind(' ') + 1)) &&
                             !heading.starts_with(fmt::format("{} ", format));
  refuse_stored(file, other_version ? "this file needs a later version of trawl" : "this file is damaged");
}

bool file_exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

void make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) refuse_stored(path, "cannot create this folder: " + error.message());
}

void require_own_folder(const std::string& folder, const std::string& marker, std::string_view purpose) {
  if (file_exists(folder + '/' + marker)) return;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name != "lock" && name != "lost+found" && !name.starts_with(".trawl-"))
      refuse_stored(folder, fmt::format("this folder is not empty, and is no {}", purpose),
                    "name a new folder");
  }
}

FolderLock::FolderLock(const std::string& folder) {
  const std::string path = folder + "/lock";
  const std::string job = environment_value("SLURM_JOB_ID");
  const std::uint64_t start = parse_count(environment_value("SLURM_RESTART_COUNT")).value_or(0);
  file_ = locked_file(folder);
  if (!file_ && is_from_earlier_start(path, job, start)) {
    ::unlink(path.c_str());
    file_ = locked_file(folder);
  }
  if (!file_)
    refuse_stored(folder, "this folder is in use by a run that is still alive",
                  "`trawl status` shows how far it is. If its machine has crashed, remove " + path);
  // Without the note, a lock that is left over has to be removed by hand.
  const std::string note = job.empty() ? "" : fmt::format("{} {}\n", job, start);
  if (::ftruncate(file_.get(), 0) == 0 && !note.empty() && ::write(file_.get(), note.data(), note.size()) > 0)
    ::fsync(file_.get());
}

bool FolderLock::is_held(const std::string& folder) {
  const Descriptor file(::open((folder + "/lock").c_str(), O_RDONLY | O_CLOEXEC));
  struct flock lock {
    .l_type = F_RDLCK
  };
  return file && ::fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace trawl
