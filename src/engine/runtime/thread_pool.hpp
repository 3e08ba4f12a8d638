#pragma once

#include <functional>
#include <memory>

#include "engine/common/numa.hpp"

namespace trawl::engine {

/// A rank's threads. They start on first use, which a small search never reaches. If the system
/// refuses some, the others do their work.
class ThreadPool {
 public:
  explicit ThreadPool(unsigned threads);
  ~ThreadPool();

  /// Calls `body(0)` on this thread and the other indices on other threads, as far as any are free: the calls
  /// may come one after another, so none may wait for another to begin.
  void run(const std::function<void(unsigned index)>& body);

 private:
  struct Arena;
  unsigned threads_;
  NumaPlacement placement_;
  std::unique_ptr<Arena> arena_;
};

}  // namespace trawl::engine
