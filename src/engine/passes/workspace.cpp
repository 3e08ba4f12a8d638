#include "engine/passes/workspace.hpp"

#include "engine/common/machine.hpp"

namespace trawl::engine {
namespace {

constexpr auto check_period = std::chrono::milliseconds(20);

std::uint64_t workspace_memory(const SearchOptions& options, const Exchange& exchange, unsigned threads) {
  const std::uint64_t limit =
      options.memory == 0 ? default_memory(exchange) : std::min(options.memory, machine_memory());
  return options.memory_covers_process ? memory_for_states(limit, threads, 0) : limit;
}

}  // namespace

Workspace::Workspace(Exchange& ranks_exchange, const SearchOptions& options,
                     std::function<bool()> memory_is_short)
    : exchange(ranks_exchange),
      rank(static_cast<std::size_t>(exchange.rank())),
      ranks(static_cast<std::size_t>(exchange.size())),
      threads_(options.threads != 0 ? options.threads : default_threads(exchange)),
      budget_(workspace_memory(options, exchange, threads_)),
      pool_(threads_),
      interrupt_(options.interrupt),
      deadline_(options.deadline),
      memory_is_short_(std::move(memory_is_short)) {}

void Workspace::for_tasks(std::size_t count, const std::function<void(unsigned, std::size_t)>& body) {
  std::atomic<std::size_t> next = 0;  // relaxed: it only deals out numbers, and run() joins its threads
  const auto work = [&](unsigned worker) {
    for (std::size_t index = 0; (index = next.fetch_add(1, std::memory_order_relaxed)) < count;)
      body(worker, index);
  };
  count > 1 ? pool_.run(work) : work(0);
}

std::unique_ptr<Region> Workspace::allocate(std::size_t bytes) {
  auto region = bytes <= budget_.left() ? std::make_unique<Region>(budget_, bytes) : nullptr;
  require_memory(region && region->grow_to(bytes));
  return region;
}

void Workspace::check() {
  const Clock::time_point now = Clock::now();
  next_check_ = now + check_period;
  const Stop mine = interrupt_ != nullptr && interrupt_->load(std::memory_order_relaxed) ? Stop::interrupted
                    : memory_is_short_ && memory_is_short_()                             ? Stop::memory_limit
                    : deadline_ && now >= *deadline_                                     ? Stop::time_limit
                                                                                         : Stop::none;
  const auto stop = static_cast<Stop>(exchange.reduce(static_cast<std::uint64_t>(mine), Reduce::greatest));
  if (stop != Stop::none) throw CutShort{stop};
}

bool Workspace::go_on(bool has_more) {
  constexpr std::uint64_t more = 1, check_due = 2;
  const std::uint64_t all =
      exchange.reduce((has_more ? more : 0) | (Clock::now() >= next_check_ ? check_due : 0), Reduce::bit_or);
  if ((all & check_due) != 0) check();
  return (all & more) != 0;
}

}  // namespace trawl::engine
