#include "engine/runtime/thread_pool.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <vector>

#include "engine/common/machine.hpp"

namespace trawl::engine {
namespace {

/// Under `ulimit -u`, the compiler's processes and the threads that save and watch need some room too.
constexpr unsigned spare_threads = 6;

/// How many threads can exist at once beside those that do, up to `wanted`.
unsigned try_threads(unsigned wanted) {
  std::mutex gate;
  std::vector<std::jthread> threads;
  const std::scoped_lock closed(gate);
  try {
    while (threads.size() < wanted) threads.emplace_back([&gate] { const std::scoped_lock passing(gate); });
  } catch (const std::system_error&) {
    // That is the limit.
  }
  return static_cast<unsigned>(threads.size());
}

/// TBB aborts the process if a thread cannot start, so it is asked for no more than have been seen to start.
unsigned startable_threads(unsigned wanted) {
  static std::mutex mutex;
  static unsigned granted = 1;  // TBB keeps its threads, so a later pool has those
  const std::scoped_lock lock(mutex);
  if (wanted > granted)
    granted += std::max(try_threads(wanted - granted + spare_threads), spare_threads) - spare_threads;
  return std::min(wanted, granted);
}

}  // namespace

struct ThreadPool::Arena {
  Arena(unsigned threads, unsigned indices) : arena(static_cast<int>(threads)), taken(indices) {
    // Unless it is told to, TBB starts no more threads than there are cores.
    if (threads > affinity_cores())
      more_threads.emplace(tbb::global_control::max_allowed_parallelism, threads);
  }

  /// A thread gets the index of its slot if that is free, and so mostly the same one, whose data is near it.
  /// Each call has a free index above 0 to find. Relaxed: the task group orders one run before the next.
  unsigned take_index(unsigned slot) {
    const auto last = static_cast<unsigned>(taken.size() - 1);
    unsigned index = slot == 0 ? last : slot;
    while (taken[index].run.exchange(run, std::memory_order_relaxed) == run)
      index = index == 1 ? last : index - 1;
    return index;
  }

  struct alignas(64) LastRun {
    std::atomic<std::uint64_t> run = 0;
  };

  // Models recurse as deeply as on the main thread.
  tbb::global_control stack_size{tbb::global_control::thread_stack_size, std::size_t{8} << 20};
  std::optional<tbb::global_control> more_threads;
  tbb::task_arena arena;
  std::uint64_t run = 0;
  std::vector<LastRun> taken;
};

ThreadPool::ThreadPool(unsigned threads) : threads_(threads), placement_(threads) {}
ThreadPool::~ThreadPool() = default;

void ThreadPool::run(const std::function<void(unsigned)>& body) {
  if (threads_ == 1) return body(0);
  if (!arena_) arena_ = std::make_unique<Arena>(startable_threads(threads_), threads_);
  ++arena_->run;
  const auto help = [&] {
    const auto slot = static_cast<unsigned>(tbb::this_task_arena::current_thread_index());
    // Slot 0 is the caller's. It stays unbound, since the programs that it starts would inherit the binding.
    if (slot != 0) placement_.bind_thread(std::min(slot, threads_ - 1));
    body(arena_->take_index(std::min(slot, threads_ - 1)));
  };
  arena_->arena.execute([&] {
    tbb::task_group group;
    for (unsigned index = 1; index < threads_; ++index) group.run(help);
    group.run_and_wait([&] { body(0); });
  });
}

}  // namespace trawl::engine
