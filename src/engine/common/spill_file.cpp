#include "engine/common/spill_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "engine/common/tasks.hpp"

namespace trawl::engine {
namespace {

// What is left on the disk for other programs, and for the search's own checkpoint and results.
constexpr std::uint64_t largest_disk_reserve = std::uint64_t{4} << 30;
constexpr std::uint64_t disk_per_reserve = 20;

bool lies_in_memory(const std::string& folder) {
  struct statfs system {};
  return statfs(folder.c_str(), &system) == 0 &&
         (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
}

std::string default_spill_folder() {
  const char* const chosen = std::getenv("TMPDIR");
  for (const char* const folder : {chosen != nullptr ? chosen : "", "/var/tmp", "/tmp"})
    if (access(folder, W_OK) == 0 && !lies_in_memory(folder)) return folder;
  return "";
}

}  // namespace

bool SpillFile::open() {
  std::error_code shows_below;
  if (!space_.folder.empty()) std::filesystem::create_directories(space_.folder, shows_below);
  if (space_.folder.empty() || (!space_.is_named && lies_in_memory(space_.folder)))
    space_.folder = default_spill_folder();
  if (space_.folder.empty()) return false;
  // Network file systems lack O_TMPFILE.
  std::string path = space_.folder + "/trawl-XXXXXX";
  file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
  return file_ && unlink(path.c_str()) == 0;
}

bool SpillFile::has_room_for(std::uint64_t bytes) const {
  struct statvfs disk {};
  if (space_.used + bytes > space_.limit || fstatvfs(file_.get(), &disk) != 0) return false;
  const std::uint64_t reserve =
      std::min(largest_disk_reserve, disk.f_blocks * disk.f_frsize / disk_per_reserve);
  return disk.f_bavail * disk.f_frsize >= reserve + bytes;
}

void SpillFile::append(std::span<const std::byte> bytes) {
  if (space_.limit == 0) throw StoreFailure{Stop::memory_limit};
  if ((!file_ && !open()) || !has_room_for(bytes.size())) throw StoreFailure{Stop::disk_limit};
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written =
        pwrite(file_.get(), bytes.data() + done, bytes.size() - done, static_cast<off_t>(size_ + done));
    if (written < 0 && errno != EINTR) throw StoreFailure{Stop::disk_limit};
    done += static_cast<std::size_t>(std::max<ssize_t>(written, 0));
  }
  size_ += bytes.size();
  space_.used += bytes.size();
  space_.peak = std::max(space_.peak, space_.used);
}

void SpillFile::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pread(file_.get(), bytes.data() + done, bytes.size() - done, static_cast<off_t>(offset + done));
    if (count == 0 || (count < 0 && errno != EINTR)) {
      throw std::system_error(count == 0 ? EIO : errno, std::generic_category(),
                              "cannot read the search's file in " + space_.folder);
    }
    done += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  }
}

}  // namespace trawl::engine
