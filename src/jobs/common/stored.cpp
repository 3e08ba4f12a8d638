#include "jobs/common/stored.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <xxhash.h>

#include <cerrno>
#include <filesystem>

#include "base/diagnostic.hpp"

namespace trawl {
namespace {

[[noreturn]] void refuse_stored(const std::string& path, std::string message, std::string hint = {}) {
  throw InputError(Diagnostic{.place = {path}, .message = std::move(message), .hint = std::move(hint)});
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

// These locks belong to the open file, so that is_held() cannot release one, and work over NFS.
FolderLock::FolderLock(const std::string& folder)
    : file_(::open((folder + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (!file_) refuse_stored(folder, "cannot write in this folder: " + std::generic_category().message(errno));
  struct flock lock {
    .l_type = F_WRLCK
  };
  // Any other error means a file system without locks, such as Lustre mounted without them.
  if (::fcntl(file_.get(), F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES))
    refuse_stored(folder, "this folder is in use by a run that is still alive",
                  "`trawl status` shows how far it is");
}

bool FolderLock::is_held(const std::string& folder) {
  const Descriptor file(::open((folder + "/lock").c_str(), O_RDONLY | O_CLOEXEC));
  struct flock lock {
    .l_type = F_RDLCK
  };
  return file && ::fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace trawl
