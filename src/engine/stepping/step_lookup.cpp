// The part of StepMemory that answers from what is known. Replies differ from one source to the next, so its
// loops do not branch on them: an item is written to every list that it might join, and only one of them
// grows.

#include <utility>

#include "engine/stepping/step_entry.hpp"
#include "engine/stepping/step_memory.hpp"

namespace trawl::engine {
namespace {

/// A batch with more edges is left to the Stepper, which hands them over in portions.
constexpr std::size_t most_edges_of_batch = 1 << 17;

}  // namespace

void StepMemory::answer(std::size_t count, SourceBatch& batch, KeyEdges& out,
                        std::vector<SourceIndex>& unanswered) {
  for (asks_.count = count; asks_.count > 0; list_further_asks()) {
    with_key_words(words_, [&](auto words) { look_up(batch.keys, words); });
    for (std::size_t k = 0; k < missed_.count; ++k) settle(missed_.items[k], batch, unanswered);
  }
  with_key_words(words_, [&](auto words) { write_edges(batch, out, words); });
  for (const NodeId id : columns_waiting_) {
    Node& node = nodes_[id];
    node.columns->run(node.waiting, batch, out);
    node.waiting.clear();
  }
  columns_waiting_.clear();
}

/// Looks at the first slot that each ask could be in.
template <class Words>
[[gnu::noinline]] void StepMemory::look_up(const KeyWord* keys, Words words) {
  const std::size_t count = std::exchange(asks_.count, 0);
  const std::uint64_t* const asks = asks_.items.data();
  const KeyWord* const headers = headers_.data();
  missed_.count = 0;
  std::uint64_t* missed = missed_.room_for(count);
  std::uint64_t* with_edges = with_edges_.room_for(count);
  std::uint64_t* with_asks = with_asks_.room_for(count);
  for (std::size_t k = 0; k < count; ++k) {
    const std::uint64_t ask = asks[k];
    const SourceIndex source = step_entry::source_of(ask);
    const KeyWord* const header = headers + step_entry::first_of(ask) * (2 + words);
    KeyBuffer masked;
    for_each_word(words, [&](std::size_t w) { masked[w] = keys[source * words + w] & header[2 + w]; });
    const KeyWord* const slot = reinterpret_cast<const KeyWord*>(header[0]) +
                                (quick_hash(masked.data(), words) >> header[1]) * (words + 1);
    const std::uint64_t if_same = 0 - std::uint64_t{same_key(slot, masked.data(), words)};
    const Entry entry = slot[words] & if_same;
    *missed = ask;
    *with_edges = *with_asks = entry | source;
    missed += ~entry >> step_entry::plain_bit & 1;
    with_edges += entry >> step_entry::edges_bit & 1;
    with_asks += entry >> step_entry::asks_bit & 1;
  }
  missed_.count = static_cast<std::size_t>(missed - missed_.items.data());
  with_edges_.count = static_cast<std::size_t>(with_edges - with_edges_.items.data());
  with_asks_.count = static_cast<std::size_t>(with_asks - with_asks_.items.data());
}

void StepMemory::settle(std::uint64_t ask, SourceBatch& batch, std::vector<SourceIndex>& unanswered) {
  const SourceIndex source = step_entry::source_of(ask);
  const auto id = static_cast<NodeId>(step_entry::first_of(ask));
  const KeyWord* const key = batch.keys + source * words_;
  Entry entry = find(id, key);
  if (entry == step_entry::none) {
    if (Node& node = nodes_[id]; node.columns) {
      if (node.waiting.empty()) columns_waiting_.push_back(id);
      return node.waiting.push_back(source);
    }
    if (!may_learn()) return unanswered.push_back(source);
    entry = learn(id, key);
  }
  if ((entry >> step_entry::edges_bit & 1) != 0) return with_edges_.add(entry | source);
  if ((entry >> step_entry::asks_bit & 1) != 0) return with_asks_.add(entry | source);
  if (entry == step_entry::deadlock) batch.deadlock = true;
  if (entry == step_entry::exceptional) batch.leave_to_stepper(source);
}

void StepMemory::list_further_asks() {
  const NodeId* const nodes = further_nodes_.data();
  std::uint64_t* const items = with_asks_.items.data();
  for (std::size_t count = std::exchange(with_asks_.count, 0), left = 0; count > 0;
       count = std::exchange(left, 0)) {
    std::uint64_t* const asks = asks_.room_for(count);
    asks_.count += count;
    for (std::size_t k = 0; k < count; ++k) {
      const std::uint64_t item = items[k];
      asks[k] = ask(nodes[step_entry::first_of(item)], step_entry::source_of(item));
      items[left] = step_entry::without_first(item);
      left += step_entry::has_more(item) ? 1 : 0;
    }
  }
}

/// Each turn writes the first edge of every reply, and keeps the replies that have more.
template <class Words>
[[gnu::noinline]] void StepMemory::write_edges(SourceBatch& batch, KeyEdges& out, Words words) {
  const KeyWord* const flips = flips_.data();
  const KeyWord* const keys = batch.keys;
  std::uint64_t* const items = with_edges_.items.data();
  for (std::size_t count = std::exchange(with_edges_.count, 0), left = 0; count > 0;
       count = std::exchange(left, 0)) {
    if (out.count > most_edges_of_batch) {
      for (std::size_t k = 0; k < count; ++k) batch.leave_to_stepper(step_entry::source_of(items[k]));
      return;
    }
    out.make_room(count);
    if (out.labelled) {
      for (std::size_t k = 0; k < count; ++k)
        out.labels[out.count + k] = labels_[label_of_flip_[step_entry::first_of(items[k])]];
    }
    KeyWord* const targets = out.target(out.count);
    SourceIndex* const sources = out.sources.data() + out.count;
    out.count += count;
    for (std::size_t k = 0; k < count; ++k) {
      const std::uint64_t item = items[k];
      const SourceIndex source = step_entry::source_of(item);
      xor_keys(targets + k * words, keys + source * words, flips + step_entry::first_of(item) * words, words);
      sources[k] = source;
      items[left] = step_entry::without_first(item);
      left += step_entry::has_more(item) ? 1 : 0;
    }
  }
}

KeyWord* StepMemory::slot_for(NodeId node, const KeyWord* masked) {
  return with_key_words(words_, [&](auto words) {
    const KeyWord* const header = this->header(node);
    auto* const table = reinterpret_cast<KeyWord*>(header[0]);
    const std::uint64_t last = ~std::uint64_t{0} >> header[1];
    for (std::uint64_t at = quick_hash(masked, words) >> header[1];; at = (at + 1) & last) {
      KeyWord* const slot = table + at * (words + 1);
      if (slot[words] == step_entry::none || same_key(slot, masked, words)) return slot;
    }
  });
}

StepMemory::Entry StepMemory::find(NodeId node, const KeyWord* key) {
  KeyBuffer masked;
  for (std::size_t w = 0; w < words_; ++w) masked[w] = key[w] & header(node)[2 + w];
  return slot_for(node, masked.data())[words_];
}

}  // namespace trawl::engine
