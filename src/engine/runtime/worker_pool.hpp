#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "engine/runtime/state_router.hpp"
#include "engine/runtime/thread_pool.hpp"
#include "engine/runtime/worker.hpp"

namespace trawl::engine {

/// The workers of one rank, and the ways to set them to work.
class WorkerPool final : public TaskRunner {
 public:
  /// `tick` is called now and then during all work, by one thread at a time.
  WorkerPool(const Model& model, Exchange& exchange, const SearchOptions& options,
             std::function<void()> tick);

  [[nodiscard]] Exchange& exchange() const { return exchange_; }
  [[nodiscard]] unsigned size() const { return static_cast<unsigned>(workers_.size()); }
  /// Made on first use, by the thread that is to use it.
  [[nodiscard]] Worker& worker(unsigned index);
  /// Null lets go of the store.
  void attach(PartitionedStore* store);

  struct Outcome {
    Tally tally;
    /// Why this rank halted the round. Another rank may have halted it too.
    Stop halt = Stop::none;
    /// As in a KeyStepper.
    std::vector<StateId> postponed;
    UnknownValues unknown;
    /// On all ranks alike, once the round has ended: some rank has postponed states, or a deferred proviso.
    bool is_work_left = false;
  };
  /// Collective. A round that reduces() waits only for the replies to this rank, and ends with its rest.
  Outcome run(const Round& round);
  /// As Expander::forget_recent().
  void forget_recent();

  void for_each(IdRange range, const std::function<void(unsigned worker, IdRange piece)>& body);
  void for_tasks(std::uint64_t count, const Task& task) override;
  [[nodiscard]] Stop stop_due() override { return stop_due_at(Clock::now()); }

  /// Collective. Of the ranks' reasons to stop, the one that counts.
  [[nodiscard]] Stop agree_on(Stop mine) {
    return static_cast<Stop>(exchange_.reduce(static_cast<std::uint64_t>(mine), Reduce::greatest));
  }

  /// Collective: a byte per statement, 1 if a worker of any rank executed it or if it is set in `earlier`.
  [[nodiscard]] std::vector<std::uint8_t> coverage(const std::vector<std::uint8_t>& earlier);
  /// The times and the bytes sent.
  [[nodiscard]] RankStatistics statistics(Clock::duration elapsed) const;

 private:
  class ChunkQueue;
  [[nodiscard]] Stop stop_due_at(Clock::time_point now);
  void work(Worker& worker, const Round& round, ChunkQueue& chunks);
  void deal(ChunkQueue& chunks, bool in_parallel, const std::function<void(unsigned, IdRange)>& body);

  const Model& model_;
  Exchange& exchange_;
  const SearchOptions& options_;
  const bool alone_;
  StateRouter router_;
  ThreadPool pool_;
  PartitionedStore* store_ = nullptr;
  bool in_parallel_ = false;
  std::vector<std::unique_ptr<Worker>> workers_;

  std::function<void()> tick_;
  std::mutex ticking_;
  std::atomic<Clock::time_point> next_tick_;
};

}  // namespace trawl::engine
