#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/runtime/thread_pool.hpp"
#include "jobs/common/session.hpp"

namespace trawl::testgen {

/// A limit or an interrupt ends the generation. All ranks throw it alike.
struct Stopped {
  engine::Stop stop;
  std::string reason;  ///< if `stop` does not say it all
};

/// The model has a failing assertion or a run-time error. All ranks throw it alike.
struct ModelFails {
  std::string message;  ///< if it is known
};

/// One generation's ranks and threads. Its work is bulk-synchronous: all ranks make the same calls, each with
/// its own share of the data, but for in_parallel().
class Job {
 public:
  explicit Job(Session& owner);

  Session& session;
  engine::Exchange& exchange;
  const std::uint64_t rank;
  const std::uint64_t ranks;

  [[nodiscard]] unsigned threads() const noexcept { return threads_; }
  [[nodiscard]] std::uint64_t memory_limit() const noexcept { return memory_; }
  /// Calls `body` for each index below `count`, on this rank's threads.
  void in_parallel(std::size_t count, const std::function<void(unsigned worker, std::size_t index)>& body);

  /// Throws Stopped if time is up, if the user has asked, or if some rank has no room for `bytes` more.
  void check(std::uint64_t bytes = 0);
  /// For the condition of a loop: whether any rank has more to do. Now and then it checks, too.
  [[nodiscard]] bool go_on(bool has_more);
  void progress(const std::string& line) const { session.console().progress(line); }

  [[nodiscard]] std::uint64_t sum(std::uint64_t mine) { return exchange.reduce(mine, engine::Reduce::sum); }
  /// The sum over the ranks before this one.
  [[nodiscard]] std::uint64_t sum_before(std::uint64_t mine);

  /// Sends each item to rank `owner(item)`. What arrives is in no particular order.
  template <class Item, class Owner>
  [[nodiscard]] std::vector<Item> route(std::vector<Item> items, const Owner& owner) {
    if (ranks == 1) return items;
    std::vector<engine::Bytes> outgoing(ranks);
    for (const Item& item : items) pack(engine::Packer(outgoing[owner(item)]), item);
    items = {};
    for (engine::Bytes& message : exchange.all_to_all(std::move(outgoing))) {
      for (engine::Unpacker in(message); !in.done();) unpack(in, items.emplace_back());
      message = {};
    }
    return items;
  }

  /// Has rank `owner(key)` work out `answer(key)` for each key, and returns the answers in their order.
  template <class Owner, class Answer>
  [[nodiscard]] auto ask(std::span<const std::uint64_t> keys, const Owner& owner, const Answer& answer) {
    std::vector<decltype(answer(0))> answers(keys.size());
    if (ranks == 1) {
      for (std::size_t i = 0; i < keys.size(); ++i) answers[i] = answer(keys[i]);
      return answers;
    }
    std::vector<engine::Bytes> messages(ranks);
    for (const std::uint64_t key : keys) engine::Packer(messages[owner(key)]).put(key);
    messages = exchange.all_to_all(std::move(messages));
    for (engine::Bytes& message : messages) {
      const engine::Bytes questions = std::exchange(message, {});
      for (engine::Unpacker in(questions); !in.done();)
        pack(engine::Packer(message), answer(in.get<std::uint64_t>()));
    }
    messages = exchange.all_to_all(std::move(messages));
    std::vector<engine::Unpacker> replies(messages.begin(), messages.end());
    for (std::size_t i = 0; i < keys.size(); ++i) unpack(replies[owner(keys[i])], answers[i]);
    return answers;
  }

  /// Cuts the order of strings into a range for each rank, of about equal shares, given some of this rank's
  /// keys at even steps. Rank r's keys are at or above the first r bounds.
  [[nodiscard]] std::vector<std::string> bounds(const std::vector<std::string_view>& samples);

  /// Sorts over all ranks, so that equal keys meet on one. `sort` orders one rank's items, by key first.
  template <class Item, class Key, class Sort>
  void sort_across(std::vector<Item>& items, const Key& key, const Sort& sort) {
    if (ranks > 1) {
      constexpr std::size_t samples_per_rank = 64;
      std::vector<std::string_view> samples;
      for (std::size_t i = 0; i < items.size(); i += items.size() / samples_per_rank + 1)
        samples.push_back(key(items[i]));
      const std::vector<std::string> cuts = bounds(samples);
      items = route(std::move(items), [&](const Item& item) {
        return static_cast<std::size_t>(std::upper_bound(cuts.begin(), cuts.end(), key(item)) - cuts.begin());
      });
    }
    sort(items);
  }

 private:
  // A plain value travels as its bytes; anything else has members for it.
  template <class Item>
  static void pack(engine::Packer out, const Item& item) {
    if constexpr (std::is_trivially_copyable_v<Item>)
      out.put(item);
    else
      item.pack(out);
  }
  template <class Item>
  static void unpack(engine::Unpacker& in, Item& item) {
    if constexpr (std::is_trivially_copyable_v<Item>)
      item = in.get<Item>();
    else
      item.unpack(in);
  }

  unsigned threads_;
  std::uint64_t memory_;
  engine::ThreadPool pool_;
  std::chrono::steady_clock::time_point next_check_;
};

/// Appends the number's last `width` bytes, so that strings sort as their numbers do.
inline void append_sortable(std::string& out, std::uint64_t number, std::size_t width = 8) {
  while (width-- > 0) out += static_cast<char>(number >> 8 * width);
}

/// Spreads numbers that follow a pattern.
[[nodiscard]] constexpr std::uint64_t scattered(std::uint64_t number) {
  return number * 0x9E3779B97F4A7C15 >> 32;
}

}  // namespace trawl::testgen
