#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "engine/common/memory.hpp"
#include "engine/common/state_id.hpp"
#include "engine/passes/mail.hpp"

namespace trawl::engine {

/// The states of one traversal, layer after layer. Workers add to it at the same time.
class StateQueue {
 public:
  /// The region has room for every state that is added between two calls of clear().
  StateQueue(std::unique_ptr<Region> region, unsigned workers)
      : region_(std::move(region)), waiting_(workers) {}

  void push(unsigned worker, StateId id) {
    std::vector<StateId>& waiting = waiting_[worker].value;
    waiting.push_back(id);
    if (waiting.size() == batch) flush(waiting);
  }

  /// What was added since the last call. No worker may be adding.
  [[nodiscard]] std::span<const StateId> take_layer() {
    for (auto& waiting : waiting_) {
      if (!waiting.value.empty()) flush(waiting.value);
    }
    const std::size_t begin = taken_;
    taken_ = size_.load(std::memory_order_relaxed);
    return taken().subspan(begin);
  }
  [[nodiscard]] std::span<const StateId> taken() const { return {region_->data<StateId>(), taken_}; }

  void clear() {
    for (auto& waiting : waiting_) waiting.value.clear();
    size_.store(0, std::memory_order_relaxed);
    taken_ = 0;
  }

 private:
  static constexpr std::size_t batch = 256;

  void flush(std::vector<StateId>& waiting) {
    // Relaxed: this only hands out places. They are read after the workers have been joined.
    std::ranges::copy(waiting,
                      region_->data<StateId>() + size_.fetch_add(waiting.size(), std::memory_order_relaxed));
    waiting.clear();
  }

  std::unique_ptr<Region> region_;
  std::vector<WorkerOwn<std::vector<StateId>>> waiting_;
  std::atomic<std::size_t> size_ = 0;
  std::size_t taken_ = 0;
};

}  // namespace trawl::engine
