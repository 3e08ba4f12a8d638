#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

namespace trawl::engine {

/// Lets threads use a structure side by side, and now and then lets one of them rebuild it, with the help of
/// those that it keeps out. Passing through writes to no cache line that another thread uses.
class ResizeLock {
 public:
  explicit ResizeLock(unsigned threads) : seats_(threads) {}

  /// Holds the gate open for one thread.
  class Shared {
   public:
    Shared(ResizeLock& gate, unsigned thread) : inside_(gate.seats_[thread].inside) {
      // This store and load, and their mirror image in alone(), are sequentially consistent, so at least one
      // of the two threads sees the other.
      for (inside_.store(true); gate.closed_.load(); inside_.store(true)) {
        inside_.store(false, std::memory_order_release);
        gate.help();
      }
    }
    /// Release, so that a rebuild sees all that this thread wrote.
    ~Shared() { inside_.store(false, std::memory_order_release); }
    Shared(const Shared&) = delete;
    Shared& operator=(const Shared&) = delete;

   private:
    std::atomic<bool>& inside_;
  };

  /// Runs `rebuild` once nobody is inside; or, if another thread has closed the gate, helps that one instead.
  /// The caller holds no Shared.
  void alone(const std::function<void()>& rebuild);
  /// From within alone(): calls `part` for each index below `count`, on all threads that wait.
  void share(std::uint64_t count, const std::function<void(std::uint64_t)>& part);

 private:
  struct alignas(64) Seat {
    std::atomic<bool> inside = false;
  };

  void help();
  void do_parts(std::unique_lock<std::mutex>& lock);

  std::vector<Seat> seats_;
  std::atomic<bool> closed_ = false;

  std::mutex mutex_;  // guards what follows
  std::condition_variable changed_;
  const std::function<void(std::uint64_t)>* part_ = nullptr;
  std::uint64_t parts_ = 0;
  std::uint64_t parts_begun_ = 0;
  std::uint64_t parts_done_ = 0;
};

}  // namespace trawl::engine
