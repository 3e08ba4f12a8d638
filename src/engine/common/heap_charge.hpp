#pragma once

#include "engine/common/memory.hpp"

namespace trawl::engine {

/// A share of the budget, for memory that comes from the heap.
class HeapCharge {
 public:
  explicit HeapCharge(MemoryBudget& budget) : budget_(budget) {}
  ~HeapCharge() { budget_.give_back(bytes_); }
  HeapCharge(const HeapCharge&) = delete;
  HeapCharge& operator=(const HeapCharge&) = delete;

  /// False if the budget cannot pay.
  [[nodiscard]] bool raise_to(std::uint64_t bytes) {
    if (bytes <= bytes_) return true;
    if (!budget_.take(bytes - bytes_)) return false;
    bytes_ = bytes;
    return true;
  }

 private:
  MemoryBudget& budget_;
  std::uint64_t bytes_ = 0;
};

}  // namespace trawl::engine
