#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

namespace trawl::engine {

class SpillFile;

/// The bytes that one rank's large structures may occupy together.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::uint64_t total) : total_(total), limit_(total) {}

  [[nodiscard]] bool take(std::uint64_t bytes) noexcept;
  void give_back(std::uint64_t bytes) noexcept { used_.fetch_sub(bytes, std::memory_order_relaxed); }

  [[nodiscard]] std::uint64_t total() const noexcept { return total_; }
  [[nodiscard]] std::uint64_t used() const noexcept { return used_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t left() const noexcept { return used() < limit_ ? limit_ - used() : 0; }
  /// Keeps part of the total from take(), until the next call. Only while no other thread uses the budget.
  void hold_back(std::uint64_t bytes) noexcept { limit_ = total_ - bytes; }

 private:
  std::uint64_t total_;
  std::uint64_t limit_;
  std::atomic<std::uint64_t> used_ = 0;  // relaxed: it guards no other data
};

/// Zeroed memory that grows in place, in huge pages once it is large. Only what has grown is charged.
class Region {
 public:
  static constexpr std::size_t smallest_size = std::size_t{64} << 10;

  /// A huge page speeds up random reads, and wastes a megabyte on average. On many ranks that adds up.
  enum class Pages : std::uint8_t { huge, huge_if_vast };

  /// Reserves addresses for `largest` bytes. Throws std::system_error if there are none.
  Region(MemoryBudget& budget, std::size_t largest, Pages pages = Pages::huge);
  ~Region();
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;

  /// The largest size that is charged no more than `bytes`.
  [[nodiscard]] static std::size_t largest_within(std::size_t bytes) noexcept;

  /// Makes the first `bytes` usable. False if the budget cannot pay. Any thread may call it.
  [[nodiscard]] bool grow_to(std::size_t bytes) { return bytes <= size() || grow_slowly(bytes); }
  /// Gives back what lies past the first `bytes`. Only while no other thread uses the region.
  void shrink_to(std::size_t bytes) noexcept;
  /// Lets the system have these pages before the region ends. They stay charged, and must not be used again.
  void discard(std::size_t offset, std::size_t bytes) const noexcept;
  /// Moves most of the first `bytes`, which nobody may write again, to a temporary file. They stay readable.
  /// Only while no other thread uses the region. Throws StoreFailure.
  void spill(std::size_t bytes, SpillFile& file);

  template <class T = std::byte>
  [[nodiscard]] T* data() const noexcept {
    return static_cast<T*>(start_);
  }
  /// Acquire, so that whoever sees a size also comes after the call that made those pages usable.
  [[nodiscard]] std::size_t size() const noexcept { return size_.load(std::memory_order_acquire); }
  [[nodiscard]] std::size_t resident() const noexcept { return size() - spilled_; }

 private:
  bool grow_slowly(std::size_t bytes);

  MemoryBudget& budget_;
  std::size_t huge_from_;  ///< a smaller size is a multiple of `smallest_size`
  std::size_t largest_;
  std::size_t mapping_size_;
  void* mapping_;
  void* start_ = nullptr;
  std::atomic<std::size_t> size_ = 0;
  std::mutex growing_;
  std::size_t spilled_ = 0;
};

}  // namespace trawl::engine
