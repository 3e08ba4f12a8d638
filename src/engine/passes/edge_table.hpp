#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/prefetch.hpp"
#include "engine/common/memory.hpp"
#include "engine/passes/team.hpp"

namespace trawl::engine {

/// One rank's part of a graph, as numbers, within a budget. Edges are grouped by source, and each has a label
/// of 64 bits. An edge takes four bytes on one rank and eight on several, and one more for each byte that is
/// not zero in all labels.
class EdgeTable {
 public:
  /// A node's number on its own rank.
  using Node = std::uint32_t;
  static constexpr std::uint64_t most_nodes = ~Node{0} - 2;

  /// Null if the budget cannot pay. Node number `nodes` exists too, as a target that stands for none.
  [[nodiscard]] static std::unique_ptr<EdgeTable> create(MemoryBudget& budget, std::uint64_t nodes,
                                                         bool with_ranks,
                                                         std::uint64_t most_edges = UINT64_MAX);

  /// Makes room for so many edges in all, whose labels have no bits but `label_bits`. False without memory.
  [[nodiscard]] bool reserve(std::uint64_t edges, std::uint64_t label_bits);

  /// Collective. The same edges by their targets, each node's in the order of source and label. Null, on all
  /// ranks, if one of them lacks the memory.
  [[nodiscard]] std::unique_ptr<EdgeTable> reversed(Exchange& exchange, const Team& team) const;

  [[nodiscard]] Node nodes() const { return nodes_; }
  [[nodiscard]] std::uint64_t edges() const { return first(nodes_); }
  /// A node's edges are those from first(node) to first(node + 1).
  [[nodiscard]] std::uint64_t& first(std::uint64_t node) const { return first_.data<std::uint64_t>()[node]; }
  [[nodiscard]] Node& target(std::uint64_t edge) const { return targets_.data<Node>()[edge]; }
  [[nodiscard]] std::span<const Node> targets(std::uint64_t node) const {
    return {targets_.data<Node>() + first(node), first(node + 1) - first(node)};
  }
  /// The target's. Only in a table with ranks.
  [[nodiscard]] std::uint32_t& rank(std::uint64_t edge) const { return ranks_->data<std::uint32_t>()[edge]; }
  [[nodiscard]] std::uint32_t target_rank(std::uint64_t edge) const { return ranks_ ? rank(edge) : 0; }

  [[nodiscard]] std::uint64_t label(std::uint64_t edge) const {
    std::uint64_t bits = 0;
    for (const Plane& plane : planes_) bits |= std::uint64_t{plane.bytes[edge]} << plane.shift;
    return bits;
  }
  /// Fetches what target() and label() read.
  void prefetch(std::uint64_t edge) const {
    prefetch_line(&target(edge));
    if (ranks_) prefetch_line(&rank(edge));
    for (const Plane& plane : planes_) prefetch_line(plane.bytes + edge);
  }
  void set_label(std::uint64_t edge, std::uint64_t bits) const {
    for (const Plane& plane : planes_) plane.bytes[edge] = static_cast<std::uint8_t>(bits >> plane.shift);
  }
  void set(std::uint64_t edge, std::uint32_t target_rank, Node target_node, std::uint64_t bits) const {
    if (ranks_) rank(edge) = target_rank;
    target(edge) = target_node;
    set_label(edge, bits);
  }

 private:
  /// One byte of every label.
  struct Plane {
    std::uint8_t* bytes;
    unsigned shift;
    std::unique_ptr<Region> region;
  };

  EdgeTable(MemoryBudget& budget, Node nodes, bool with_ranks, std::uint64_t most_edges);
  template <class Visit>
  void for_edges_into(std::uint32_t own_rank, IdRange nodes, const Visit& visit) const;
  void sort_each_node(IdRange nodes) const;

  MemoryBudget& budget_;
  Node nodes_;
  std::uint64_t most_edges_;
  Region first_;
  Region targets_;
  std::unique_ptr<Region> ranks_;
  std::vector<Plane> planes_;
  std::uint64_t label_bits_ = 0;  ///< those that the planes hold
};

}  // namespace trawl::engine
