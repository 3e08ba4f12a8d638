#include "engine/runtime/worker_pool.hpp"

#include <algorithm>
#include <utility>

#include "trawl/stop_token.hpp"

namespace trawl::engine {
namespace {

/// Fewer states than this take less time than it takes to wake another thread.
constexpr std::uint64_t fewest_in_parallel = 64;
constexpr std::uint64_t fewest_keys_in_parallel = 256;
/// Several chunks for each thread even out the work, and larger ones cost less for each state.
constexpr std::uint64_t chunks_per_thread = 8;
constexpr std::uint64_t smallest_chunk = 4;
constexpr std::uint64_t smallest_chunk_of_keys = 128;
constexpr auto tick_period = std::chrono::milliseconds(100);

}  // namespace

/// Hands out a range in chunks.
class WorkerPool::ChunkQueue {
 public:
  ChunkQueue(IdRange range, std::uint64_t chunk) : end_(range.end), chunk_(chunk), next_(range.begin) {}

  /// Empty at the end. Relaxed, as the chunks only need to be distinct.
  IdRange take() {
    const StateId begin = std::min(end_, next_.fetch_add(chunk_, std::memory_order_relaxed));
    return {begin, std::min(end_, begin + chunk_)};
  }

  void join() { ++expanding_; }
  /// True for one thread, after which none expands: whoever joins later finds no chunk, or a halt.
  /// Sequentially consistent, so that this thread comes after all that the others sent.
  bool leave_last() { return --expanding_ == 0 && !closing_.exchange(true); }

 private:
  const StateId end_;
  const std::uint64_t chunk_;
  std::atomic<StateId> next_;
  std::atomic<unsigned> expanding_ = 0;
  std::atomic<bool> closing_ = false;
};

WorkerPool::WorkerPool(const Model& model, Exchange& exchange, const SearchOptions& options,
                       std::function<void()> tick)
    : model_(model),
      exchange_(exchange),
      options_(options),
      alone_(exchange.size() == 1),
      router_(exchange),
      pool_(options.threads),
      workers_(options.threads),
      tick_(std::move(tick)),
      next_tick_(Clock::now() + tick_period) {}

Worker& WorkerPool::worker(unsigned index) {
  if (!workers_[index]) {
    workers_[index] = std::make_unique<Worker>(index, model_, options_, exchange_, router_);
    workers_[index]->attach(store_);
  }
  return *workers_[index];
}

void WorkerPool::attach(PartitionedStore* store) {
  store_ = store;
  for (const auto& worker : workers_) {
    if (worker) worker->attach(store);
  }
}

Stop WorkerPool::stop_due_at(Clock::time_point now) {
  // Relaxed: the lock orders the ticks, and a stale time only means a needless try.
  if (now >= next_tick_.load(std::memory_order_relaxed)) {
    if (const std::unique_lock lock(ticking_, std::try_to_lock); lock) {
      next_tick_.store(now + tick_period, std::memory_order_relaxed);
      tick_();
    }
  }
  if (options_.interrupt != nullptr && options_.interrupt->load(std::memory_order_relaxed))
    return Stop::interrupted;
  return options_.deadline && now >= *options_.deadline ? Stop::time_limit : Stop::none;
}

WorkerPool::Outcome WorkerPool::run(const Round& round) {
  const bool is_rest = round.kind == Round::Kind::rest;
  if (!is_rest) router_.begin_round();
  router_.begin_part(round.reduces() ? StateRouter::Kind::question : StateRouter::Kind::records);
  if (is_rest && round.proviso->is_deferred()) router_.leave_work();
  const bool on_keys = store_->packed != nullptr && round.kind != Round::Kind::pass;
  const bool is_wide = round.range.size() >= (on_keys ? fewest_keys_in_parallel : fewest_in_parallel);
  // During a short rest, other ranks may still be sending the successors of a wide level.
  const bool in_parallel = size() > 1 && (is_wide || (is_rest && !alone_ && in_parallel_));
  in_parallel_ = in_parallel;
  const std::uint64_t chunk =
      in_parallel ? round.range.size() / (chunks_per_thread * size()) : round.range.size();
  ChunkQueue chunks(round.range, std::clamp<std::uint64_t>(
                                     chunk, on_keys ? smallest_chunk_of_keys : smallest_chunk, most_sources));
  Outcome outcome;
  if (in_parallel) {
    pool_.run([&](unsigned index) { work(worker(index), round, chunks); });
  } else {
    work(worker(0), round, chunks);
  }
  for (const auto& worker : std::span(workers_).first(in_parallel ? size() : 1)) {
    if (worker) worker->report(outcome.tally, outcome.postponed, outcome.unknown);
  }
  if (round.stores()) store_->store->close_gaps();
  outcome.halt = router_.reason();
  outcome.is_work_left = router_.is_work_left();
  return outcome;
}

void WorkerPool::work(Worker& worker, const Round& round, ChunkQueue& chunks) try {
  worker.begin(round);
  // A pass must see every edge that the search saw. A level that is halted is done again.
  const StopToken stop_token([this, &round] {
    const Stop due = round.stores() ? stop_due() : Stop::none;
    if (due != Stop::none) router_.halt(due);
    return due != Stop::none;
  });
  const Clock::time_point start = Clock::now();
  Clock::time_point now = start;
  for (chunks.join(); !router_.halted(); now = Clock::now()) {
    const IdRange chunk = chunks.take();
    if (chunk.empty()) break;
    if (const Stop due = stop_due_at(now); due != Stop::none) {
      router_.halt(due);
      break;
    }
    worker.expand(chunk);
    if (!alone_) worker.receive();
  }
  if (!alone_) {
    router_.hand_in_parcels(worker.sender());
    if (chunks.leave_last()) router_.close(worker.sender());
    while (!router_.over()) worker.sender().stall();
    now = Clock::now();
  }
  worker.time_busy += now - start;
} catch (...) {
  router_.abandon();
  throw;
}

void WorkerPool::forget_recent() {
  for (const auto& worker : workers_) {
    if (worker) worker->forget_recent();
  }
}

void WorkerPool::deal(ChunkQueue& chunks, bool in_parallel,
                      const std::function<void(unsigned, IdRange)>& body) {
  const auto take_chunks = [&](unsigned index) {
    for (IdRange chunk = chunks.take(); !chunk.empty(); chunk = chunks.take()) {
      const Clock::time_point start = Clock::now();
      body(index, chunk);
      const Clock::time_point end = Clock::now();
      worker(index).time_busy += end - start;
      static_cast<void>(stop_due_at(end));
    }
  };
  if (in_parallel) return pool_.run(take_chunks);
  take_chunks(0);
}

void WorkerPool::for_each(IdRange range, const std::function<void(unsigned, IdRange)>& body) {
  ChunkQueue chunks(range, std::clamp<std::uint64_t>(range.size() / (chunks_per_thread * size()), 32, 4096));
  deal(chunks, range.size() >= fewest_in_parallel, body);
}

void WorkerPool::for_tasks(std::uint64_t count, const Task& task) {
  ChunkQueue chunks({0, count}, 1);
  deal(chunks, count > 1, [&](unsigned index, IdRange one) { task(index, one.begin); });
}

std::vector<std::uint8_t> WorkerPool::coverage(const std::vector<std::uint8_t>& earlier) {
  std::vector<std::uint8_t> covered(worker(0).stepper().coverage().size());
  std::vector<std::uint64_t> bits((covered.size() + 63) / 64);
  const auto add = [&](std::span<const std::uint8_t> marks) {
    for (std::size_t i = 0; i < std::min(marks.size(), covered.size()); ++i) {
      if (marks[i] != 0) bits[i / 64] |= std::uint64_t{1} << (i % 64);
    }
  };
  add(earlier);
  for (const auto& worker : workers_) {
    if (worker) add(worker->stepper().coverage());
  }
  exchange_.all_reduce(bits, Reduce::bit_or);
  for (std::size_t i = 0; i < covered.size(); ++i) covered[i] = bits[i / 64] >> (i % 64) & 1;
  return covered;
}

RankStatistics WorkerPool::statistics(Clock::duration elapsed) const {
  const auto per_thread = [&](Clock::duration total) {
    return std::max(0.0, std::chrono::duration<double>(total).count() / size());
  };
  Clock::duration active{};
  for (const auto& worker : workers_) {
    if (worker) active += worker->time_busy - worker->time_stalled;
  }
  return {.bytes_sent = router_.bytes_sent(),
          .seconds_working = per_thread(active - router_.time_communicating()),
          .seconds_waiting = per_thread(elapsed * size() - active),
          .seconds_communicating = per_thread(router_.time_communicating())};
}

}  // namespace trawl::engine
