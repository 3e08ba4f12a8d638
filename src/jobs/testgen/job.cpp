#include "jobs/testgen/job.hpp"

#include <atomic>

#include "engine/common/machine.hpp"
#include "jobs/common/watchdog.hpp"
#include "model/lts/configurations.hpp"

namespace trawl::testgen {
namespace {

unsigned threads_of(Session& session) {
  static_cast<void>(session.search_options());
  return static_cast<unsigned>(session.result().threads);
}

}  // namespace

Job::Job(Session& owner)
    : session(owner),
      exchange(owner.exchange()),
      rank(static_cast<std::uint64_t>(exchange.rank())),
      ranks(static_cast<std::uint64_t>(exchange.size())),
      threads_(threads_of(owner)),
      memory_(owner.options().search.memory != 0 ? owner.options().search.memory
                                                 : engine::default_memory(exchange)),
      pool_(threads_) {}

void Job::in_parallel(std::size_t count,
                      const std::function<void(unsigned worker, std::size_t index)>& body) {
  std::atomic<std::size_t> next = 0;  // relaxed: it only deals out numbers, and run() joins its threads
  const auto work = [&](unsigned worker) {
    for (std::size_t index = 0; (index = next.fetch_add(1, std::memory_order_relaxed)) < count;)
      body(worker, index);
  };
  count > 1 ? pool_.run(work) : work(0);
}

void Job::check(std::uint64_t bytes) {
  if (const engine::Stop stop = session.stop_due(); stop != engine::Stop::none) throw Stopped{stop};
  const std::uint64_t used = session.options().search.memory_covers_process ? engine::resident_bytes() : 0;
  if (exchange.any(used + bytes > memory_ || Watchdog::memory_is_short()))
    throw Stopped{engine::Stop::memory_limit};
  next_check_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(50);
}

bool Job::go_on(bool has_more) {
  constexpr std::uint64_t more = 1, check_due = 2;
  const bool due = std::chrono::steady_clock::now() >= next_check_;
  const std::uint64_t all =
      exchange.reduce((has_more ? more : 0) | (due ? check_due : 0), engine::Reduce::bit_or);
  if ((all & check_due) != 0) check();
  return (all & more) != 0;
}

std::uint64_t Job::sum_before(std::uint64_t mine) {
  std::vector<std::uint64_t> all(ranks);
  std::fill(all.begin() + static_cast<std::ptrdiff_t>(rank) + 1, all.end(), mine);
  exchange.all_reduce(all, engine::Reduce::sum);
  return all[rank];
}

std::vector<std::string> Job::bounds(const std::vector<std::string_view>& samples) {
  constexpr std::size_t longest_bound =
      4096;  // any string is a right bound; a short one only shares less evenly
  engine::Bytes mine;
  for (const std::string_view sample : samples)
    engine::Packer(mine).put_bytes(iolts::as_state(sample.substr(0, longest_bound)));
  const std::vector<engine::Bytes> messages = exchange.all_gather(mine);
  std::vector<std::string_view> all;
  for (const engine::Bytes& message : messages)
    for (engine::Unpacker in(message); !in.done();) all.push_back(iolts::as_text(in.get_bytes()));
  std::sort(all.begin(), all.end());
  std::vector<std::string> cuts;
  for (std::size_t next = 1; next < ranks && !all.empty(); ++next)
    cuts.emplace_back(all[next * all.size() / ranks]);
  return cuts;
}

}  // namespace trawl::testgen
