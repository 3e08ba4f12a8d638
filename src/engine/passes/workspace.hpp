#pragma once

#include <functional>
#include <memory>

#include "engine/common/heap_charge.hpp"
#include "engine/net/collectives.hpp"
#include "engine/passes/state_space.hpp"
#include "engine/passes/team.hpp"
#include "engine/runtime/thread_pool.hpp"

namespace trawl::engine {

/// Thrown on all ranks alike when a limit or an interrupt ends the work that follows a search.
struct CutShort {
  Stop stop;
};

/// The threads, the memory and the limits of a search, for work that goes on when its states are gone. Such
/// work is bulk-synchronous (Valiant 1990): all ranks make the same calls, each with its own share of the
/// data. What is marked "collective" may throw CutShort.
class Workspace {
 public:
  /// `memory_is_short` may tell of memory that is charged to no budget.
  Workspace(Exchange& ranks_exchange, const SearchOptions& options,
            std::function<bool()> memory_is_short = {});

  Exchange& exchange;
  const std::size_t rank;
  const std::size_t ranks;

  [[nodiscard]] unsigned threads() const noexcept { return threads_; }
  /// Calls `body` once for each index below `count`, on this rank's threads.
  void for_tasks(std::size_t count, const std::function<void(unsigned worker, std::size_t index)>& body);
  [[nodiscard]] Team team() { return Team(this); }

  [[nodiscard]] MemoryBudget& budget() noexcept { return budget_; }
  /// Collective. Ends the work unless every rank had the memory that it needs.
  void require_memory(bool has_it) const {
    if (exchange.any(!has_it)) throw CutShort{Stop::memory_limit};
  }
  /// Collective. All bytes are zero at first.
  template <class T>
  [[nodiscard]] SideArray<T> array(std::size_t size) {
    return {allocate(size * sizeof(T)), size};
  }

  /// Collective. Ends the work if time is up, if the user has asked, or if memory is short.
  void check();
  /// Collective, for the condition of a loop: whether any rank has more to do. Now and then it checks, too.
  [[nodiscard]] bool go_on(bool has_more);

 private:
  [[nodiscard]] std::unique_ptr<Region> allocate(std::size_t bytes);

  unsigned threads_;
  MemoryBudget budget_;
  ThreadPool pool_;
  const std::atomic<bool>* interrupt_;
  std::optional<Clock::time_point> deadline_;
  std::function<bool()> memory_is_short_;
  Clock::time_point next_check_;
};

}  // namespace trawl::engine
