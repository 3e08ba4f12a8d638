#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <string_view>
#include <vector>

namespace trawl::iolts {

/// Numbers strings from 0, for one thread. A look-up mostly costs two cache misses, where a map of nodes has
/// four, and building sets of states is little else.
class StringTable {
 public:
  /// A new string gets the number size().
  std::uint32_t number_of(std::string_view text);
  /// The view lasts until clear().
  [[nodiscard]] std::string_view operator[](std::uint32_t number) const { return texts_[number]; }
  [[nodiscard]] std::size_t size() const noexcept { return texts_.size(); }
  [[nodiscard]] std::size_t memory() const noexcept {
    return bytes_ + texts_.size() * sizeof(std::string_view) + slots_.size() * sizeof(Slot);
  }
  void clear();

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = UINT32_MAX;
  };

  void grow();

  std::vector<Slot> slots_;  ///< open addressing; a power of two, at most half full
  std::vector<std::string_view> texts_;
  std::pmr::monotonic_buffer_resource arena_;
  std::size_t bytes_ = 0;
};

}  // namespace trawl::iolts
