// Stands in for the ThreadPool on TBB, with threads whose start and end ThreadSanitizer can see.

#include <future>
#include <vector>

#include "engine/runtime/thread_pool.hpp"

namespace trawl::engine {

struct ThreadPool::Arena {};

ThreadPool::ThreadPool(unsigned threads) : threads_(threads), placement_(threads) {}
ThreadPool::~ThreadPool() = default;

void ThreadPool::run(const std::function<void(unsigned)>& body) {
  std::vector<std::future<void>> others;
  for (unsigned index = 1; index < threads_; ++index)
    others.push_back(std::async(std::launch::async, body, index));
  body(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace trawl::engine
