// The part of StepMemory that answers from what is known. Replies differ from one source to the next, so its
// loops do not branch on them: an item is written to every list that it might join, and only one of them
// grows.

#include <cstring>
#include <utility>

#include "engine/common/instruction_sets.hpp"
#include "engine/stepping/step_entry.hpp"
#include "engine/stepping/step_memory.hpp"

namespace trawl::engine {

namespace {

/// Their slots and masked keys stay in the first cache.
constexpr std::size_t asks_per_block = 128;
/// Copying a header pays if it spares a load for so many sources.
constexpr std::size_t sources_per_copied_header = 4;

// Ways to list asks. A row is a place among the headers that go with the list.

struct AsksByPoint {
  const SourceIndex* members;
  const std::uint32_t* points;
  const StepMemory::NodeId* nodes;

  [[nodiscard]] std::size_t source(std::size_t k) const { return members[k]; }
  [[nodiscard]] StepMemory::NodeId node(std::size_t k) const { return nodes[points[members[k]]]; }
  [[nodiscard]] std::size_t row(std::size_t k) const { return node(k); }
};

/// For consecutive sources, and a copy of the headers by point.
struct AsksInRun {
  std::size_t first;
  const std::uint32_t* points;
  const StepMemory::NodeId* nodes;

  [[nodiscard]] std::size_t source(std::size_t k) const { return first + k; }
  [[nodiscard]] StepMemory::NodeId node(std::size_t k) const { return nodes[row(k)]; }
  [[nodiscard]] std::size_t row(std::size_t k) const { return points[first + k]; }
};

struct ListedAsks {
  const std::uint64_t* items;

  [[nodiscard]] std::size_t source(std::size_t k) const { return step_entry::source_of(items[k]); }
  [[nodiscard]] StepMemory::NodeId node(std::size_t k) const {
    return static_cast<StepMemory::NodeId>(step_entry::first_of(items[k]));
  }
  [[nodiscard]] std::size_t row(std::size_t k) const { return node(k); }
};

/// Looks at the first slot that each ask could be in, and lists the replies that have anything to say, each
/// with its source. This is a fifth of a search's work. As one loop it would be a long chain of loads, of
/// which a processor overlaps only two or three.
template <class List, class Words>
std::size_t list_replies(const List asks, std::size_t count, const KeyWord* headers, const KeyWord* keys,
                         std::uint64_t* items, Words words) {
  std::array<const KeyWord*, asks_per_block> slots;
  std::array<KeyWord, asks_per_block * most_key_words> masked;
  std::uint64_t* item = items;
  for (std::size_t first = 0; first < count; first += asks_per_block) {
    const std::size_t size = std::min(asks_per_block, count - first);
#pragma GCC unroll 2
    for (std::size_t k = 0; k < size; ++k) {
      const KeyWord* const header = headers + asks.row(first + k) * (2 + words);
      const KeyWord* const key = keys + asks.source(first + k) * words;
      KeyBuffer bits;
      for_each_word(words, [&](std::size_t w) { bits[w] = key[w] & header[2 + w]; });
      copy_key(&masked[k * words], bits.data(), words);
      slots[k] = reinterpret_cast<const KeyWord*>(header[0]) +
                 (quick_hash(bits.data(), words) >> header[1]) * (words + 1);
    }
#pragma GCC unroll 2
    for (std::size_t k = 0; k < size; ++k) {
      std::uint64_t entry = slots[k][words];
      // Seldom is another key there, so a branch is cheaper than arithmetic.
      if (!same_key(slots[k], &masked[k * words], words)) [[unlikely]]
        entry = step_entry::ask(asks.node(first + k));
      *item = entry | asks.source(first + k);
      item += entry != step_entry::without_edges ? 1 : 0;
    }
  }
  return static_cast<std::size_t>(item - items);
}

}  // namespace

template <class List>
void StepMemory::look_up(List asks, std::size_t count, const KeyWord* headers, const KeyWord* keys) {
  rest_.count = 0;
  std::uint64_t* const items = rest_.room_for(count);
  with_key_words(words_, [&](auto words) {
    with_best_instructions(
        [&, words] { rest_.count = list_replies(asks, count, headers, keys, items, words); });
  });
}

void StepMemory::look_up_by_point(const Asks& asks, const KeyWord* keys) {
  const SourceList& sources = asks.sources;
  const bool is_run =
      sources.count == std::size_t{1} + sources.members[sources.count - 1] - sources.members[0];
  if (!is_run || asks.nodes.size() * sources_per_copied_header > sources.count)
    return look_up(AsksByPoint{sources.begin(), asks.points, asks.nodes.data()}, sources.count,
                   headers_.data(), keys);
  with_key_words(words_, [&](auto words) {
    headers_by_point_.resize(std::max(headers_by_point_.size(), asks.nodes.size() * (2 + words)));
    for (std::size_t point = 0; point < asks.nodes.size(); ++point)
      std::memcpy(&headers_by_point_[point * (2 + words)], header(asks.nodes[point]),
                  (2 + words) * sizeof(KeyWord));
  });
  look_up(AsksInRun{sources.members[0], asks.points, asks.nodes.data()}, sources.count,
          headers_by_point_.data(), keys);
}

void StepMemory::answer(const Asks& asks, SourceBatch& batch, KeyEdges& out,
                        std::vector<SourceIndex>& unanswered) {
  if (out.would_overflow(asks.sources.count)) {
    for (const SourceIndex source : asks.sources) batch.overflow_with(source);
    return;
  }
  look_up_by_point(asks, batch.keys);
  for (;;) {
    write_first_edges(batch.keys, out);
    sort_out_rest(asks, batch, unanswered);
    list_further_asks(batch, out);
    if (asks_.count == 0) break;
    look_up(ListedAsks{asks_.items.data()}, std::exchange(asks_.count, 0), headers_.data(), batch.keys);
  }
  with_key_words(words_, [&](auto words) { write_edges(batch, out, words); });
  for (ColumnNode* const node : columns_waiting_) {
    node->step.run(node->waiting, batch, out);
    node->waiting.clear();
  }
  columns_waiting_.clear();
}

/// Keeps the replies that have more to do.
void StepMemory::write_first_edges(const KeyWord* keys, KeyEdges& out) {
  out.make_room(rest_.count);
  const auto write = [this, keys, &out](auto words, auto labelled) {
    const KeyWord* const flips = flips_.data();
    const KeyWord* const source_keys = keys;
    KeyWord* const targets = out.targets.data();
    SourceIndex* const sources = out.sources.data();
    std::uint64_t* const items = rest_.items.data();
    std::size_t edge = out.count;
    std::size_t left = 0;
    for (std::size_t k = 0, count = rest_.count; k < count; ++k) {
      const std::uint64_t item = items[k];
      const SourceIndex source = step_entry::source_of(item);
      const std::uint64_t has_edge = item >> step_entry::edges_bit & 1;
      const std::uint64_t flip = step_entry::first_of(item) & (0 - has_edge);
      xor_keys(targets + edge * words, source_keys + source * words, flips + flip * words, words);
      sources[edge] = source;
      if (labelled) out.labels[edge] = labels_[label_of_flip_[flip]];
      edge += has_edge;
      items[left] = item;
      left += ~item >> step_entry::done_bit & 1;
    }
    out.count = edge;
    rest_.count = left;
  };
  with_key_words(words_, [&](auto words) {
    with_best_instructions(
        [&] { out.labelled ? write(words, std::true_type()) : write(words, std::false_type()); });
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

}  // namespace trawl::engine
