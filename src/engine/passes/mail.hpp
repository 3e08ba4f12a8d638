#pragma once

#include <vector>

#include "engine/net/routing.hpp"

namespace trawl::engine {

/// One worker's value, in cache lines of its own.
template <class T>
struct alignas(64) WorkerOwn {
  T value{};
};

/// Collective. Takes each worker's items to the ranks that their `rank` members name, in one round.
template <class Item>
[[nodiscard]] std::vector<Item> deliver(Exchange& exchange,
                                        std::vector<WorkerOwn<std::vector<Item>>>& by_worker) {
  Outbox<Item> outbox(exchange);
  for (auto& own : by_worker) {
    for (const Item& item : own.value) outbox.send(item.rank, item);
    own.value.clear();
  }
  std::vector<Item> arrived;
  outbox.deliver([&](std::size_t /*sender*/, const Item& item) { arrived.push_back(item); });
  return arrived;
}

}  // namespace trawl::engine
