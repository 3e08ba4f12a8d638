#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "engine/common/memory.hpp"

namespace trawl::engine {

/// Edges as numbers, grouped by source. An edge takes four bytes on one rank and eight on several, and one
/// more for each byte of its marks in which some edge lacks a set.
class EdgeTable {
 public:
  using Node = std::uint32_t;
  static constexpr std::uint64_t most_nodes = ~Node{0} - 2;

  /// Null if the budget cannot pay. Node number `nodes` exists too, as a target that stands for none.
  [[nodiscard]] static std::unique_ptr<EdgeTable> create(MemoryBudget& budget, std::uint64_t nodes,
                                                         bool with_ranks);

  /// Makes room for so many edges in all, which lack no sets but those of `lacking`. False without memory.
  [[nodiscard]] bool reserve(std::uint64_t edges, std::uint64_t lacking);

  [[nodiscard]] Node nodes() const { return nodes_; }
  /// A node's edges are those from first(node) to first(node + 1).
  [[nodiscard]] std::uint64_t& first(std::uint64_t node) const { return first_.data<std::uint64_t>()[node]; }
  [[nodiscard]] Node& target(std::uint64_t edge) const { return targets_.data<Node>()[edge]; }
  [[nodiscard]] std::span<const Node> targets(std::uint64_t node) const {
    return {targets_.data<Node>() + first(node), first(node + 1) - first(node)};
  }
  /// Only in a table with ranks.
  [[nodiscard]] std::uint32_t& rank(std::uint64_t edge) const { return ranks_->data<std::uint32_t>()[edge]; }

  /// The acceptance sets that do not hold the edge.
  [[nodiscard]] std::uint64_t lacking(std::uint64_t edge) const {
    std::uint64_t sets = 0;
    for (unsigned byte = 0; byte < used_bytes_; ++byte) {
      sets |= std::uint64_t{lacking_[byte]->data<std::uint8_t>()[edge]} << (8 * byte);
    }
    return sets;
  }
  void set_lacking(std::uint64_t edge, std::uint64_t sets) const {
    for (unsigned byte = 0; byte < used_bytes_; ++byte) {
      lacking_[byte]->data<std::uint8_t>()[edge] = static_cast<std::uint8_t>(sets >> (8 * byte));
    }
  }

 private:
  EdgeTable(MemoryBudget& budget, Node nodes, bool with_ranks);

  MemoryBudget& budget_;
  Node nodes_;
  std::uint64_t most_edges_;
  Region first_;
  Region targets_;
  std::unique_ptr<Region> ranks_;
  std::array<std::unique_ptr<Region>, 8> lacking_;
  unsigned used_bytes_ = 0;
};

}  // namespace trawl::engine
