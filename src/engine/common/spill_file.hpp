#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "base/descriptor.hpp"

namespace trawl::engine {

/// Where one rank's files go, and how much they hold. One thread at a time may write.
struct SpillSpace {
  /// It is made when it is first needed. Empty for a temporary folder on a disk.
  std::string folder;
  /// Unless the user has named it for this, a folder in memory is passed over: a file there would free
  /// nothing, and escape the budget.
  bool is_named = false;
  /// The files take no more than this, whatever room the disk has. With 0, it is memory that runs out.
  std::uint64_t limit = ~std::uint64_t{0};
  std::uint64_t used = 0;
  std::uint64_t peak = 0;
};

/// A file for what does not fit into memory. It has no name, so the system removes it however the run ends.
class SpillFile {
 public:
  explicit SpillFile(SpillSpace& space) : space_(space) {}
  ~SpillFile() { space_.used -= size_; }
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;

  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }
  [[nodiscard]] int descriptor() const noexcept { return file_.get(); }

  /// Throws StoreFailure, and adds nothing, if that would use up the disk's reserve, or if it fails.
  void append(std::span<const std::byte> bytes);
  /// Any thread may read. Throws std::system_error.
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;

 private:
  [[nodiscard]] bool open();
  [[nodiscard]] bool has_room_for(std::uint64_t bytes) const;

  SpillSpace& space_;
  Descriptor file_;
  std::uint64_t size_ = 0;
};

}  // namespace trawl::engine
