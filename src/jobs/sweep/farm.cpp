// A task farm in rounds. In each round the ranks tell rank 0 what has ended and how many slots are free, and
// get new tasks. All messages are collective, so no rank has to listen while it works.

#include "jobs/sweep/farm.hpp"

#include <future>
#include <list>
#include <semaphore>
#include <thread>

#include "jobs/common/interrupt.hpp"

namespace trawl {
namespace {

using engine::Bytes;

struct RunningTask {
  std::uint64_t task;
  std::future<std::string> outcome;
  std::jthread thread;
};

void put_task(Bytes& message, std::uint64_t task, const std::string& text) {
  engine::Packer packer(message);
  packer.put(task);
  packer.put_bytes(std::as_bytes(std::span(text)));
}

void take_tasks(engine::Unpacker message, const std::function<void(std::uint64_t, std::string)>& take) {
  while (!message.done()) {
    const auto task = message.get<std::uint64_t>();
    const engine::ByteView text = message.get_bytes();
    take(task, std::string(reinterpret_cast<const char*>(text.data()), text.size()));
  }
}

class Farmer {
 public:
  Farmer(engine::Exchange& exchange, const Farm& farm) : exchange_(exchange), farm_(farm) {}

  bool run() {
    using namespace std::chrono_literals;
    for (;;) {
      stopping_ = exchange_.any(stopping_ || interrupt_flag());
      if (stopping_)
        for (RunningTask& running : running_) running.thread.request_stop();
      const std::vector<Bytes> orders = exchange_.all_to_all(hand_out(exchange_.all_to_all(report())));
      take_tasks(engine::Unpacker(orders[0]),
                 [&](std::uint64_t task, std::string text) { start(task, std::move(text)); });
      if (!exchange_.any(!running_.empty())) return !stopping_;
      // Ranks meet in every round, so none may sleep for long.
      (void)task_ended_.try_acquire_for(exchange_.size() == 1 ? 50ms : 5ms);
    }
  }

 private:
  /// For rank 0: the free slots, and the outcomes since the last round.
  std::vector<Bytes> report() {
    Bytes outcomes;
    running_.remove_if([&](RunningTask& running) {
      if (running.outcome.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return false;
      put_task(outcomes, running.task, running.outcome.get());
      return true;
    });
    std::vector<Bytes> messages(static_cast<std::size_t>(exchange_.size()));
    engine::Packer(messages[0]).put<std::uint64_t>(farm_.slots - running_.size());
    messages[0].insert(messages[0].end(), outcomes.begin(), outcomes.end());
    return messages;
  }

  std::vector<Bytes> hand_out(const std::vector<Bytes>& reports) {
    std::vector<Bytes> orders(reports.size());
    if (exchange_.rank() != 0) return orders;
    std::vector<std::uint64_t> free;
    for (const Bytes& report : reports) {
      engine::Unpacker message(report);
      free.push_back(message.get<std::uint64_t>());
      take_tasks(message, farm_.finish);
    }
    // One task to each rank in turn, so that a few tasks spread over many machines.
    for (bool gave = !stopping_; std::exchange(gave, false);) {
      for (std::size_t rank = 0; rank < free.size() && next_ < farm_.tasks; ++rank) {
        if (free[rank] == 0) continue;
        --free[rank];
        put_task(orders[rank], next_, farm_.describe(next_));
        ++next_;
        gave = true;
      }
    }
    return orders;
  }

  void start(std::uint64_t task, std::string description) {
    std::packaged_task<std::string(const std::stop_token&)> work(
        [this, description = std::move(description)](const std::stop_token& stop) {
          return farm_.work(description, stop);
        });
    RunningTask& running = running_.emplace_back(RunningTask{task, work.get_future()});
    running.thread = std::jthread([this, work = std::move(work)](const std::stop_token& stop) mutable {
      work(stop);
      task_ended_.release();
    });
  }

  engine::Exchange& exchange_;
  const Farm& farm_;
  std::size_t next_ = 0;
  bool stopping_ = false;
  std::counting_semaphore<> task_ended_{0};
  std::list<RunningTask> running_;
};

}  // namespace

bool run_farm(Session& session, const Farm& farm) { return Farmer(session.exchange(), farm).run(); }

}  // namespace trawl
