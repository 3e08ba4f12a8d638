// Loops over a rank's part of a graph, on all of its threads. Each thread has one *share* of consecutive
// indices, which it takes in order, so it may build on what it did for the earlier ones.

#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <vector>

#include "engine/common/state_id.hpp"
#include "engine/common/tasks.hpp"
#include "engine/passes/mail.hpp"

namespace trawl::engine {

/// One rank's threads.
class Team {
 public:
  /// The calling thread alone.
  Team() = default;
  /// `threads` has threads() and for_tasks(), and must outlive the team.
  template <class Threads>
  explicit Team(Threads* threads)
      : size_(threads->threads()), for_tasks_([threads](std::uint64_t count, const TaskRunner::Task& task) {
          threads->for_tasks(count, task);
        }) {}

  [[nodiscard]] unsigned size() const noexcept { return size_; }
  [[nodiscard]] Team at_most(unsigned threads) const {
    Team fewer = *this;
    fewer.size_ = std::min(size_, threads);
    return fewer;
  }

  /// Calls `body` for each of the size() shares of the indices below `count`. Equal counts give equal shares.
  void for_shares(std::uint64_t count,
                  const std::function<void(std::size_t share, IdRange indices)>& body) const {
    const auto task = [&](unsigned /*thread*/, std::uint64_t share) {
      body(share, {count * share / size_, count * (share + 1) / size_});
    };
    if (size_ > 1 && count >= fewest_in_parallel) return for_tasks_(size_, task);
    for (std::uint64_t share = 0; share < size_; ++share) task(0, share);
  }

  /// For a word that several shares change. Relaxed is enough, as nobody reads it before the threads have
  /// joined. A lone thread spares the locked instruction.
  void set_bits(std::uint64_t& word, std::uint64_t bits) const {
    if (size_ == 1)
      word |= bits;
    else
      std::atomic_ref(word).fetch_or(bits, std::memory_order_relaxed);
  }

 private:
  /// Fewer take less time than it takes to wake another thread.
  static constexpr std::uint64_t fewest_in_parallel = 64;

  unsigned size_ = 1;
  std::function<void(std::uint64_t, const TaskRunner::Task&)> for_tasks_;
};

/// Collective. Like route_each(), but on all threads, where `take` changes nothing that `produce` reads.
/// `produce(index, send)` is given a function `send(rank, item)`. An item for this rank is taken at once, so
/// several threads call `take`. Items keep no order.
template <class Item, class Produce, class Take>
void scatter(Exchange& exchange, const Team& team, std::uint64_t count, const Produce& produce,
             const Take& take) {
  struct Cursor {
    std::uint64_t done = 0;
    bool has_more = false;
    std::vector<std::pair<std::uint32_t, Item>> foreign;
  };
  constexpr std::size_t foreign_per_round = (std::size_t{192} << 10) / sizeof(Item);
  const auto rank = static_cast<std::size_t>(exchange.rank());
  std::vector<WorkerOwn<Cursor>> cursors(team.size());
  for (bool has_more = true; exchange.any(std::exchange(has_more, false));) {
    team.for_shares(count, [&](std::size_t share, IdRange indices) {
      Cursor& cursor = cursors[share].value;
      const auto send = [&](std::size_t to, const Item& item) {
        if (to == rank) return take(item);
        cursor.foreign.emplace_back(static_cast<std::uint32_t>(to), item);
      };
      std::uint64_t index = indices.begin + cursor.done;
      for (; index < indices.end && cursor.foreign.size() < foreign_per_round; ++index) produce(index, send);
      cursor.done = index - indices.begin;
      cursor.has_more = index < indices.end;
    });
    std::size_t waiting = 0;
    for (const auto& cursor : cursors) {
      waiting += cursor.value.foreign.size();
      has_more |= cursor.value.has_more;
    }
    // All ranks may have their items for the same one, so these go in rounds of their own.
    auto sending = cursors.begin();
    const auto send_next = [&](std::size_t /*index*/, Outbox<Item>& outbox) {
      while (sending->value.foreign.empty()) ++sending;
      outbox.send(sending->value.foreign.back().first, sending->value.foreign.back().second);
      sending->value.foreign.pop_back();
    };
    route_each<Item>(exchange, waiting, send_next, take);
  }
}

}  // namespace trawl::engine
