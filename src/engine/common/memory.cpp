#include "engine/common/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <string>
#include <system_error>

#include "engine/common/numa.hpp"
#include "engine/common/spill_file.hpp"

namespace trawl::engine {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t vast_size = 8 * huge_page;

constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit * unit;
}

[[noreturn]] void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

}  // namespace

bool MemoryBudget::take(std::uint64_t bytes) noexcept {
  std::uint64_t before = used();
  do {
    if (before + bytes > limit_) return false;
  } while (!used_.compare_exchange_weak(before, before + bytes, std::memory_order_relaxed));
  return true;
}

Region::Region(MemoryBudget& budget, std::size_t largest, Pages pages)
    : budget_(budget),
      huge_from_(pages == Pages::huge ? huge_page : vast_size),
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
  const std::size_t unit = bytes < huge_from_ ? smallest_size : huge_page;
  const std::size_t needed = round_up(bytes, unit);
  std::size_t after = std::min(largest_, needed + before / (bytes < huge_from_ ? 8 : 64) / unit * unit);
  if (!budget_.take(after - before)) {
    after = needed;
    if (!budget_.take(after - before)) return false;
  }
  if (mprotect(data() + before, after - before, PROT_READ | PROT_WRITE) != 0) {
    budget_.give_back(after - before);
    return false;
  }
  if (before < huge_from_ && after >= huge_from_) madvise(start_, largest_, MADV_HUGEPAGE);
  size_.store(after, std::memory_order_release);
  return true;
}

void Region::discard(std::size_t offset, std::size_t bytes) const noexcept {
  madvise(data() + offset, bytes, MADV_DONTNEED);
}

void Region::shrink_to(std::size_t bytes) noexcept {
  const std::size_t after = round_up(bytes, bytes < huge_from_ ? smallest_size : huge_page);
  if (after >= size()) return;
  discard(after, size() - after);
  budget_.give_back(size() - after);
  size_.store(after, std::memory_order_relaxed);
}

void Region::spill(std::size_t bytes, SpillFile& file) {
  const std::size_t end = std::max(spilled_, std::min(bytes, size()) / huge_page * huge_page);
  if (end == 0) return;
  file.append({data() + spilled_, end - spilled_});
  // Mapping all of it afresh also drops the pages that were read back since the last call.
  if (mmap(start_, end, PROT_READ, MAP_SHARED | MAP_FIXED, file.descriptor(), 0) == MAP_FAILED) {
    throw_errno("cannot map the temporary file of old states");
  }
  budget_.give_back(end - spilled_);
  spilled_ = end;
}

}  // namespace trawl::engine
