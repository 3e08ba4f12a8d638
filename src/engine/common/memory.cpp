#include "engine/common/memory.hpp"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include "engine/common/numa.hpp"

namespace trawl::engine {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;

constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit * unit;
}

[[noreturn]] void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

/// Empty if there is no disk: a file in memory would free nothing, and escape the budget.
std::string spill_folder() {
  const char* const chosen = std::getenv("TMPDIR");
  for (const char* const folder : {chosen != nullptr ? chosen : "", "/var/tmp", "/tmp"}) {
    struct statfs system {};
    if (statfs(folder, &system) == 0 && system.f_type != TMPFS_MAGIC && system.f_type != RAMFS_MAGIC &&
        access(folder, W_OK) == 0)
      return folder;
  }
  return "";
}

int open_spill_file(const std::string& folder) {
  std::string path = folder + "/trawl-XXXXXX";
  const int file = mkstemp(path.data());
  if (file < 0) throw_errno("cannot create " + path);
  unlink(path.c_str());
  return file;
}

}  // namespace

bool MemoryBudget::take(std::uint64_t bytes) noexcept {
  std::uint64_t before = used();
  do {
    if (before + bytes > limit_) return false;
  } while (!used_.compare_exchange_weak(before, before + bytes, std::memory_order_relaxed));
  return true;
}

Region::Region(MemoryBudget& budget, std::size_t largest)
    : budget_(budget),
      largest_(round_up(largest, largest < huge_page ? smallest_size : huge_page)),
      mapping_size_(largest_ + huge_page),
      mapping_(mmap(nullptr, mapping_size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
  if (mapping_ == MAP_FAILED)
    throw_errno("cannot reserve addresses for the states; set a lower memory limit");
  if (largest_ >= huge_page) NumaPlacement::interleave(mapping_, mapping_size_);
  const auto address = reinterpret_cast<std::uintptr_t>(mapping_);
  start_ = static_cast<std::byte*>(mapping_) + (round_up(address, huge_page) - address);
}

Region::~Region() {
  budget_.give_back(resident());
  munmap(mapping_, mapping_size_);
  if (spill_file_ >= 0) close(spill_file_);
}

std::size_t Region::largest_within(std::size_t bytes) noexcept {
  const std::size_t unit = bytes < huge_page ? smallest_size : huge_page;
  return bytes / unit * unit;
}

bool Region::grow_slowly(std::size_t bytes) {
  const std::scoped_lock lock(growing_);
  const std::size_t before = size();
  if (bytes <= before) return true;
  if (bytes > largest_) return false;

  // Each step stalls the other threads' page faults, so a large region takes more than it is asked for.
  const std::size_t needed =
      bytes < huge_page ? std::max(smallest_size, std::bit_ceil(bytes)) : round_up(bytes, huge_page);
  std::size_t after = std::min(largest_, needed + before / 64 / huge_page * huge_page);
  if (!budget_.take(after - before)) {
    after = std::min(largest_, needed);
    if (!budget_.take(after - before)) return false;
  }
  if (mprotect(data() + before, after - before, PROT_READ | PROT_WRITE) != 0) {
    budget_.give_back(after - before);
    return false;
  }
  if (before < huge_page && after >= huge_page) madvise(start_, largest_, MADV_HUGEPAGE);
  size_.store(after, std::memory_order_release);
  return true;
}

void Region::discard(std::size_t offset, std::size_t bytes) const noexcept {
  madvise(data() + offset, bytes, MADV_DONTNEED);
}

void Region::spill(std::size_t bytes) {
  const std::size_t end = std::max(spilled_, std::min(bytes, size()) / huge_page * huge_page);
  if (end == 0) return;
  if (spill_file_ < 0) {
    const std::string folder = spill_folder();
    if (folder.empty()) return;
    spill_file_ = open_spill_file(folder);
  }
  for (std::size_t at = spilled_; at < end;) {
    const ssize_t written = pwrite(spill_file_, data() + at, end - at, static_cast<off_t>(at));
    if (written < 0 && errno != EINTR)
      throw_errno("cannot write old states to a temporary file (see $TMPDIR)");
    at += static_cast<std::size_t>(std::max<ssize_t>(written, 0));
  }
  // Mapping all of it afresh also drops the pages that were read back since the last call.
  if (mmap(start_, end, PROT_READ, MAP_SHARED | MAP_FIXED, spill_file_, 0) == MAP_FAILED) {
    throw_errno("cannot map the temporary file of old states");
  }
  budget_.give_back(end - spilled_);
  spilled_ = end;
}

}  // namespace trawl::engine
