// The part of StepMemory that answers from what is known. Replies differ from one source to the next, so its
// loops do not branch on them: an item is written to every list that it might join, and only one of them
// grows.

#include <utility>

#include "engine/common/instruction_sets.hpp"
#include "engine/stepping/step_entry.hpp"
#include "engine/stepping/step_memory.hpp"

namespace trawl::engine {

void StepMemory::answer(const Asks& asks, SourceBatch& batch, KeyEdges& out,
                        std::vector<SourceIndex>& unanswered) {
  const auto by_point = [members = asks.sources.members.data(), points = asks.points, nodes = asks.nodes](
                            std::size_t k) { return std::pair(nodes[points[members[k]]], members[k]); };
  if (out.would_overflow(asks.sources.count)) {
    for (const SourceIndex source : asks.sources) batch.overflow_with(source);
    return;
  }
  look_up(asks.sources.count, by_point, batch.keys, out);
  for (;;) {
    sort_out_rest(asks, batch, unanswered);
    list_further_asks(batch, out);
    if (asks_.count == 0) break;
    const auto listed = [items = asks_.items.data()](std::size_t k) {
      return std::pair(static_cast<NodeId>(step_entry::first_of(items[k])), step_entry::source_of(items[k]));
    };
    look_up(std::exchange(asks_.count, 0), listed, batch.keys, out);
  }
  with_key_words(words_, [&](auto words) { write_edges(batch, out, words); });
  for (ColumnNode* const node : columns_waiting_) {
    node->step.run(node->waiting, batch, out);
    node->waiting.clear();
  }
  columns_waiting_.clear();
}

/// Looks at the first slot that each ask could be in, and writes the first edge of its reply. This loop is a
/// quarter of a search's work.
template <class AskAt>
void StepMemory::look_up(std::size_t count, AskAt ask_at, const KeyWord* keys, KeyEdges& out) {
  out.make_room(count);
  rest_.count = 0;
  std::uint64_t* const first_rest = rest_.room_for(count);
  const auto run = [&](auto words, auto labelled) {
    with_best_instructions([&, words, labelled] {
      const AskAt ask = ask_at;
      const KeyWord* const sources = keys;
      const KeyWord* const headers = headers_.data();
      const KeyWord* const flips = flips_.data();
      KeyWord* const targets = out.targets.data();
      SourceIndex* const edge_sources = out.sources.data();
      std::size_t edge = out.count;
      std::uint64_t* rest = first_rest;
      for (std::size_t k = 0, end = count; k < end; ++k) {
        const auto [node, source] = ask(k);
        const KeyWord* const header = headers + node * (2 + words);
        KeyBuffer key;
        KeyBuffer masked;
        copy_key(key.data(), sources + source * words, words);
        for_each_word(words, [&](std::size_t w) { masked[w] = key[w] & header[2 + w]; });
        const KeyWord* const slot = reinterpret_cast<const KeyWord*>(header[0]) +
                                    (quick_hash(masked.data(), words) >> header[1]) * (words + 1);
        Entry entry = slot[words];
        // Seldom is another key there, so a branch is cheaper than arithmetic.
        if (!same_key(slot, masked.data(), words)) [[unlikely]]
          entry = step_entry::ask(node);
        const std::uint64_t has_edge = entry >> step_entry::edges_bit & 1;
        const std::uint64_t flip = step_entry::first_of(entry) & (0 - has_edge);
        xor_keys(targets + edge * words, key.data(), flips + flip * words, words);
        edge_sources[edge] = source;
        if (labelled) out.labels[edge] = labels_[label_of_flip_[flip]];
        edge += has_edge;
        *rest = entry | source;
        rest += ~entry >> step_entry::done_bit & 1;
      }
      out.count = edge;
      rest_.count = static_cast<std::size_t>(rest - first_rest);
    });
  };
  with_key_words(words_, [&](auto words) {
    out.labelled ? run(words, std::true_type()) : run(words, std::false_type());
  });
}

void StepMemory::sort_out_rest(const Asks& asks, SourceBatch& batch, std::vector<SourceIndex>& unanswered) {
  std::uint64_t* const items = rest_.items.data();
  std::uint64_t* const with_edges = with_edges_.room_for(rest_.count);
  std::uint64_t* const with_asks = with_asks_.room_for(rest_.count);
  std::size_t edges = 0;
  std::size_t further = 0;
  std::size_t others = 0;
  for (std::size_t k = 0, count = rest_.count; k < count; ++k) {
    const std::uint64_t item = items[k];
    with_edges[edges] = step_entry::without_first(item);
    with_asks[further] = items[others] = item;
    edges += item >> step_entry::edges_bit & 1;
    further += item >> step_entry::asks_bit & 1;
    others = k + 1 - edges - further;
  }
  with_edges_.count += edges;
  with_asks_.count += further;

  for (const std::uint64_t item : std::span(items, others)) {
    const SourceIndex source = step_entry::source_of(item);
    const auto id = static_cast<NodeId>(step_entry::first_of(item));
    if (!step_entry::is_ask(item)) {
      file(item, source, batch);
    } else if (ColumnNode* const node = columns_[id].get()) {
      if (node->waiting.empty()) columns_waiting_.push_back(node);
      node->waiting.push_back(source);
    } else if (id == unknown_node) {
      asks_.add(step_entry::ask(asks.find_node(source), source));
    } else if (const Entry entry = find(id, batch.keys + source * words_); !step_entry::is_ask(entry)) {
      file(entry, source, batch);
    } else if (may_learn()) {
      file(learn(id, batch.keys + source * words_), source, batch);
    } else {
      unanswered.push_back(source);
    }
  }
}

void StepMemory::file(Entry entry, SourceIndex source, SourceBatch& batch) {
  if ((entry >> step_entry::edges_bit & 1) != 0) with_edges_.add(entry | source);
  if ((entry >> step_entry::asks_bit & 1) != 0) with_asks_.add(entry | source);
  if ((entry & step_entry::deadlock) != 0) batch.deadlock = true;
  if ((entry & step_entry::exceptional) != 0) batch.leave_to_stepper(source);
}

void StepMemory::list_further_asks(SourceBatch& batch, const KeyEdges& out) {
  const NodeId* const nodes = further_nodes_.data();
  std::uint64_t* const items = with_asks_.items.data();
  for (std::size_t count = std::exchange(with_asks_.count, 0), left = 0; count > 0;
       count = std::exchange(left, 0)) {
    if (out.would_overflow(asks_.count + count)) {
      for (std::size_t k = 0; k < count; ++k) batch.overflow_with(step_entry::source_of(items[k]));
      return;
    }
    std::uint64_t* const asks = asks_.room_for(count);
    asks_.count += count;
    for (std::size_t k = 0; k < count; ++k) {
      const std::uint64_t item = items[k];
      asks[k] = step_entry::ask(nodes[step_entry::first_of(item)], step_entry::source_of(item));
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
    if (out.would_overflow(count)) {
      for (std::size_t k = 0; k < count; ++k) batch.overflow_with(step_entry::source_of(items[k]));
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
      if (step_entry::is_ask(slot[words]) || same_key(slot, masked, words)) return slot;
    }
  });
}

StepMemory::Entry StepMemory::find(NodeId node, const KeyWord* key) {
  KeyBuffer masked;
  for (std::size_t w = 0; w < words_; ++w) masked[w] = key[w] & header(node)[2 + w];
  return slot_for(node, masked.data())[words_];
}

}  // namespace trawl::engine
