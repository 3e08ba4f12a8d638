#pragma once

#include <cstdint>
#include <functional>

#include "engine/common/options.hpp"

namespace trawl::engine {

/// A rank's threads, for a structure that does long work between rounds.
class TaskRunner {
 public:
  using Task = std::function<void(unsigned thread, std::uint64_t index)>;

  virtual ~TaskRunner() = default;
  /// Calls `task` once for each index below `count`, on all threads.
  virtual void for_tasks(std::uint64_t count, const Task& task) = 0;
  /// Stop::interrupted, Stop::time_limit or Stop::none, on this rank. Any thread may ask.
  [[nodiscard]] virtual Stop stop_due() = 0;
};

/// Thrown on one rank when work on its store cannot be finished.
struct StoreFailure {
  Stop stop;
};

}  // namespace trawl::engine
