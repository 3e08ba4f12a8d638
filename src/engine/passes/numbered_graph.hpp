#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "engine/passes/edge_table.hpp"
#include "engine/passes/labelled_model.hpp"
#include "engine/passes/numbering.hpp"

namespace trawl::engine {

inline constexpr NodeNumber no_node = ~NodeNumber{0};

/// Gives each rank an equal block of consecutive nodes. Most edges lead to the next level or to a near one,
/// and so stay on their rank. A node's slot is its place in its block.
class NodeBlocks {
 public:
  NodeBlocks() = default;
  NodeBlocks(std::uint64_t nodes, std::size_t rank, std::size_t ranks)
      : size_(std::max<std::uint64_t>((nodes + ranks - 1) / ranks, 1)),
        first_(rank * size_),
        slots_(std::min(size_, nodes - std::min(nodes, first_))),
        rank_(rank) {}

  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }
  [[nodiscard]] bool is_own(NodeNumber node) const noexcept { return node - first_ < slots_; }
  [[nodiscard]] std::size_t owner(NodeNumber node) const noexcept {
    return is_own(node) ? rank_ : node / size_;
  }
  [[nodiscard]] NodeNumber node_on(std::size_t rank, std::size_t slot) const noexcept {
    return rank * size_ + slot;
  }

  // These are for this rank's nodes.
  [[nodiscard]] std::size_t slots() const noexcept { return slots_; }
  [[nodiscard]] std::size_t slot(NodeNumber node) const noexcept { return node - first_; }
  [[nodiscard]] NodeNumber node(std::size_t slot) const noexcept { return first_ + slot; }
  [[nodiscard]] std::size_t slots_below(NodeNumber limit) const noexcept {
    return std::min(slots_, limit - std::min(limit, first_));
  }

 private:
  std::uint64_t size_ = 1;
  NodeNumber first_ = 0;
  std::uint64_t slots_ = 0;
  std::size_t rank_ = 0;
};

/// An edge, seen from one of its ends.
struct Arc {
  NodeNumber other = no_node;
  std::uint32_t word = 0;    ///< its events; 0 if it has none
  std::uint32_t choice = 0;  ///< its index among its source's edges

  /// In an EdgeTable. Labels rise with the choice.
  [[nodiscard]] std::uint64_t label() const noexcept { return std::uint64_t{choice} << 32 | word; }
};

/// An edge with both ends.
struct Link {
  NodeNumber node = 0;
  Arc arc;
};

/// The arcs of this rank's nodes, numbered from 0 slot by slot.
class Adjacency {
 public:
  Adjacency() = default;
  Adjacency(std::unique_ptr<EdgeTable> table, const NodeBlocks& blocks)
      : table_(std::move(table)), blocks_(blocks) {}

  [[nodiscard]] EdgeTable& table() const { return *table_; }
  [[nodiscard]] std::size_t size() const { return table_->edges(); }
  [[nodiscard]] std::size_t first(std::size_t slot) const { return table_->first(slot); }
  [[nodiscard]] std::size_t degree(std::size_t slot) const { return first(slot + 1) - first(slot); }
  [[nodiscard, gnu::always_inline]] Arc arc(std::size_t number) const {
    const std::uint64_t label = table_->label(number);
    return {blocks_.node_on(table_->target_rank(number), table_->target(number)),
            static_cast<std::uint32_t>(label), static_cast<std::uint32_t>(label >> 32)};
  }
  [[nodiscard]] Arc arc(std::size_t slot, std::size_t index) const { return arc(first(slot) + index); }
  [[nodiscard]] auto operator[](std::size_t slot) const {
    return Arcs{{this, first(slot)}, {this, first(slot + 1)}};
  }
  /// The number of the node's outgoing arc with this choice, which must exist.
  [[nodiscard]] std::size_t find(std::size_t slot, std::uint32_t choice) const {
    // The choice is the index, unless edges without a target come before it.
    std::size_t number = first(slot) + std::min<std::size_t>(choice, degree(slot) - 1);
    while (table_->label(number) >> 32 != choice) --number;
    return number;
  }

  /// Collective. The arcs into each node, in the order of their sources and choices. Throws CutShort.
  [[nodiscard]] Adjacency reversed(Workspace& work) const;

 private:
  struct Cursor {
    const Adjacency* arcs;
    std::size_t number;

    Arc operator*() const { return arcs->arc(number); }
    void operator++() { ++number; }
    bool operator==(const Cursor& other) const { return number == other.number; }
  };
  struct Arcs {
    Cursor from, to;

    [[nodiscard]] Cursor begin() const { return from; }
    [[nodiscard]] Cursor end() const { return to; }
  };

  std::unique_ptr<EdgeTable> table_;
  NodeBlocks blocks_;
};

/// A model's state graph, as numbers that are the same on every machine. It outlasts the states.
struct NumberedGraph : NodeBlocks {
  // The same on all ranks.
  std::vector<NodeNumber> level_starts;  ///< the last entry is the number of nodes
  std::uint64_t edges = 0;
  /// By Arc::word. A word may have several numbers.
  std::vector<Word> words;

  /// A node's arcs are in the order of their choices.
  Adjacency out;
  /// Of each of this rank's nodes that has one, the first edge with a failing assertion.
  std::vector<Link> failures;
  /// The states that this rank stores, and that have no edge.
  std::vector<StateId> without_edges;

  [[nodiscard]] NodeNumber nodes() const { return level_starts.back(); }
  [[nodiscard]] std::size_t levels() const { return level_starts.size() - 1; }
  [[nodiscard]] std::uint64_t depth(NodeNumber node) const {
    return static_cast<std::uint64_t>(std::ranges::upper_bound(level_starts, node) - level_starts.begin() -
                                      1);
  }
};

/// Collective. `space` holds all states of `model`, which has so many edges. Throws CutShort.
[[nodiscard]] NumberedGraph record_graph(Workspace& work, StateSpace& space, const LabelledModel& model,
                                         const Numbering& numbering, std::uint64_t edges);

}  // namespace trawl::engine
