#pragma once

#include <cstring>
#include <utility>
#include <vector>

#include "engine/net/exchange.hpp"

namespace trawl::engine {

/// One worker's value, in cache lines of its own.
template <class T>
struct alignas(64) WorkerOwn {
  T value{};
};

/// Collective. Takes each worker's items to the ranks that their `rank` members name.
template <class Item>
[[nodiscard]] std::vector<Item> deliver(Exchange& exchange,
                                        std::vector<WorkerOwn<std::vector<Item>>>& outboxes) {
  std::vector<std::size_t> filled(static_cast<std::size_t>(exchange.size()));
  for (const auto& outbox : outboxes) {
    for (const Item& item : outbox.value) filled[item.rank] += sizeof(Item);
  }
  std::vector<Bytes> outgoing;
  outgoing.reserve(filled.size());
  for (std::size_t& size : filled) outgoing.emplace_back(std::exchange(size, 0));
  for (auto& outbox : outboxes) {
    for (const Item& item : outbox.value) {
      std::memcpy(outgoing[item.rank].data() + filled[item.rank], &item, sizeof item);
      filled[item.rank] += sizeof item;
    }
    outbox.value.clear();
  }
  std::vector<Item> arrived;
  for (const Bytes& bytes : exchange.all_to_all(std::move(outgoing))) {
    if (bytes.empty()) continue;
    const std::size_t before = arrived.size();
    arrived.resize(before + bytes.size() / sizeof(Item));
    std::memcpy(arrived.data() + before, bytes.data(), bytes.size());
  }
  return arrived;
}

}  // namespace trawl::engine
