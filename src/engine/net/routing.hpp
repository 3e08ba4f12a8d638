// Takes many items to the ranks that own them. They travel in rounds of bounded size, so the messages under
// way take the same little memory however many items there are. All ranks call each function together.

#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "engine/net/collectives.hpp"

namespace trawl::engine {

/// One round's items, by the rank that they go to. This rank's own are not packed.
template <class Item>
class Outbox {
 public:
  explicit Outbox(Exchange& exchange)
      : exchange_(exchange),
        rank_(static_cast<std::size_t>(exchange.rank())),
        items_(static_cast<std::size_t>(exchange.size())),
        messages_(items_.size()),
        share_(std::max(bytes_per_round / items_.size(), smallest_share)) {}

  void send(std::size_t to, Item item) {
    if (Plain<Item> || to == rank_) {
      items_[to].push_back(std::move(item));
      is_full_ |= items_[to].size() * sizeof(Item) >= share_;
    } else {
      pack(Packer(messages_[to]), item);
      is_full_ |= messages_[to].size() >= share_;
    }
  }

  /// It is time to deliver, though more may still be sent.
  [[nodiscard]] bool is_full() const noexcept { return is_full_; }

  /// Collective. Calls `take(sender, item)` for what has come, sender by sender and in the order of sending.
  /// `take` must not send through this outbox.
  template <class Take>
  void deliver(const Take& take) {
    std::vector<Bytes> arrived = exchange_messages();
    for (std::size_t from = 0; from < arrived.size(); ++from) {
      for (Item& item : items_[from]) take(from, std::move(item));
      items_[from].clear();
      for (Unpacker in(arrived[from]); !in.done();) {
        Item item{};
        unpack(in, item);
        take(from, std::move(item));
      }
    }
    is_full_ = false;
  }

 private:
  /// A round's items should stay in a core's second cache, and yet be worth the wait for the other ranks.
  static constexpr std::size_t bytes_per_round = std::size_t{512} << 10;
  static constexpr std::size_t smallest_share = std::size_t{16} << 10;

  std::vector<Bytes> exchange_messages() {
    std::vector<Bytes> outgoing = std::exchange(messages_, std::vector<Bytes>(items_.size()));
    if constexpr (Plain<Item>)
      for (std::size_t to = 0; to < items_.size(); ++to) {
        if (to == rank_) continue;
        const ByteView bytes = std::as_bytes(std::span(items_[to]));
        outgoing[to].assign(bytes.begin(), bytes.end());
        items_[to].clear();
      }
    return exchange_.all_to_all(std::move(outgoing));
  }

  Exchange& exchange_;
  std::size_t rank_;
  std::vector<std::vector<Item>> items_;
  std::vector<Bytes> messages_;
  std::size_t share_;
  bool is_full_ = false;
};

/// Calls `produce(index, outbox)` for each index below `count` in turn, and `take(item)` where the items
/// arrive. Only the items of one sender keep their order.
template <class Item, class Produce, class Take>
void route_each(Exchange& exchange, std::size_t count, const Produce& produce, const Take& take) {
  Outbox<Item> outbox(exchange);
  std::size_t next = 0;
  do {
    for (; next < count && !outbox.is_full(); ++next) produce(next, outbox);
    outbox.deliver([&](std::size_t /*sender*/, Item&& item) { take(std::move(item)); });
  } while (exchange.any(next < count));
}

/// Sends each item to rank `owner(item)`, and returns those that have come here.
template <class Item, class Owner>
[[nodiscard]] std::vector<Item> route(Exchange& exchange, std::vector<Item> items, const Owner& owner) {
  if (exchange.size() == 1) return items;
  std::vector<Item> arrived;
  route_each<Item>(
      exchange, items.size(),
      [&](std::size_t i, Outbox<Item>& outbox) {
        const auto to = static_cast<std::size_t>(owner(items[i]));
        outbox.send(to, std::move(items[i]));
      },
      [&](Item&& item) { arrived.push_back(std::move(item)); });
  return arrived;
}

/// Takes each key to rank `owner(key)`, and returns the answers in the keys' order. There `answer_all` is
/// given many keys at a time, and returns a list of their answers.
template <class Key, class Owner, class AnswerAll>
[[nodiscard]] auto ask_in_bulk(Exchange& exchange, const std::vector<Key>& keys, const Owner& owner,
                               const AnswerAll& answer_all) {
  if (exchange.size() == 1) return answer_all(keys);
  using Reply = typename decltype(answer_all(keys))::value_type;
  std::vector<Reply> answers(keys.size());
  Outbox<Key> questions(exchange);
  Outbox<Reply> replies(exchange);
  std::size_t next = 0;
  do {
    std::vector<std::vector<std::size_t>> asked(static_cast<std::size_t>(exchange.size()));
    for (; next < keys.size() && !questions.is_full(); ++next) {
      const auto to = static_cast<std::size_t>(owner(keys[next]));
      questions.send(to, keys[next]);
      asked[to].push_back(next);
    }
    std::vector<Key> arrived;
    std::vector<std::size_t> askers;
    questions.deliver([&](std::size_t from, Key&& key) {
      arrived.push_back(std::move(key));
      askers.push_back(from);
    });
    std::vector<Reply> own = answer_all(arrived);
    for (std::size_t i = 0; i < own.size(); ++i) replies.send(askers[i], std::move(own[i]));
    std::vector<std::size_t> answered(asked.size());
    replies.deliver(
        [&](std::size_t from, Reply&& reply) { answers[asked[from][answered[from]++]] = std::move(reply); });
  } while (exchange.any(next < keys.size()));
  return answers;
}

/// Likewise, with `answer(key)` for each key.
template <class Key, class Owner, class Answer>
[[nodiscard]] auto ask(Exchange& exchange, const std::vector<Key>& keys, const Owner& owner,
                       const Answer& answer) {
  return ask_in_bulk(exchange, keys, owner, [&](const std::vector<Key>& arrived) {
    std::vector<decltype(answer(keys.front()))> answers(arrived.size());
    std::ranges::transform(arrived, answers.begin(), answer);
    return answers;
  });
}

/// Cuts an order of byte strings into a range for each rank, of about equal weight, as sample sort does
/// (Frazer and McKellar 1970).
class KeyRanges {
 public:
  /// `key(i)` and `weight(i)` describe this rank's items. Only a few keys are asked for.
  KeyRanges(Exchange& exchange, std::size_t count, const std::function<std::string(std::size_t)>& key,
            const std::function<std::uint64_t(std::size_t)>& weight);

  /// Rank r has the keys that are at or above the first r bounds.
  [[nodiscard]] const std::vector<std::string>& bounds() const noexcept { return bounds_; }
  [[nodiscard]] std::size_t owner(std::string_view key) const {
    return static_cast<std::size_t>(std::upper_bound(bounds_.begin(), bounds_.end(), key) - bounds_.begin());
  }

 private:
  std::vector<std::string> bounds_;
};

}  // namespace trawl::engine
