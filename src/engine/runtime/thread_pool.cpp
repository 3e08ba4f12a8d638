#include "engine/runtime/thread_pool.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <optional>

#include "engine/common/machine.hpp"

namespace trawl::engine {

struct ThreadPool::Arena {
  explicit Arena(unsigned threads) : arena(static_cast<int>(threads)) {
    // Unless it is told to, TBB starts no more threads than there are cores.
    if (threads > usable_cores()) more_threads.emplace(tbb::global_control::max_allowed_parallelism, threads);
  }

  // Models recurse as deeply as on the main thread.
  tbb::global_control stack_size{tbb::global_control::thread_stack_size, std::size_t{8} << 20};
  std::optional<tbb::global_control> more_threads;
  tbb::task_arena arena;
};

ThreadPool::ThreadPool(unsigned threads) : threads_(threads) {}
ThreadPool::~ThreadPool() = default;

void ThreadPool::run(const std::function<void(unsigned)>& body) {
  if (threads_ == 1) return body(0);
  if (!arena_) arena_ = std::make_unique<Arena>(threads_);
  arena_->arena.execute([&] {
    tbb::task_group group;
    for (unsigned index = 1; index < threads_; ++index) group.run([&body, index] { body(index); });
    group.run_and_wait([&] { body(0); });
  });
}

}  // namespace trawl::engine
