#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/prefetch.hpp"

namespace trawl {

/// Strongly connected components by Tarjan's algorithm, with one word per node (Pearce 2016) and no
/// recursion.
class Components {
 public:
  using Node = std::uint32_t;

  explicit Components(std::size_t nodes) : number_(nodes, unseen) {
    // Only the part that is used takes memory, and nothing is ever copied.
    path_.reserve(nodes);
    waiting_.reserve(nodes);
  }

  /// Finds the components that `start` reaches and no earlier call found, each after all that it reaches.
  /// `targets(node)` gives a span of nodes, which must last until its next call; `found(members)` may already
  /// ask together() about the members.
  template <class Targets, class Found>
  void search(Node start, const Targets& targets, const Found& found) {
    if (number_[start] != unseen) return;
    enter(start);
    while (!path_.empty()) {
      Visit& visit = path_.back();
      const std::span<const Node> next = targets(visit.node);
      if (visit.edge == 0) {
        for (const Node target : next) prefetch_line(&number_[target]);
      }
      for (; visit.edge < next.size() && number_[next[visit.edge]] != unseen; ++visit.edge) {
        // Finished components have higher numbers than any open node, so they never count here.
        if (const Node reached = number_[next[visit.edge]]; reached < number_[visit.node]) {
          number_[visit.node] = reached;
          visit.root = false;
        }
      }
      if (visit.edge < next.size()) {
        enter(next[visit.edge]);
      } else {
        leave(found);
      }
    }
  }

  [[nodiscard]] bool together(Node a, Node b) const { return number_[a] == number_[b]; }

  /// The memory that the search under way needs beside one Node for each node.
  [[nodiscard]] std::size_t stack_bytes() const {
    return path_.size() * sizeof(Visit) + waiting_.size() * sizeof(Node);
  }

 private:
  static constexpr Node unseen = 0;

  struct Visit {
    Node node;
    std::uint32_t edge;
    bool root;
  };

  void enter(Node node) {
    number_[node] = ++open_;
    path_.push_back({node, 0, true});
  }

  template <class Found>
  void leave(const Found& found) {
    const Visit visit = path_.back();
    path_.pop_back();
    waiting_.push_back(visit.node);
    if (!visit.root) return;
    std::size_t first = waiting_.size() - 1;
    while (first > 0 && number_[waiting_[first - 1]] >= number_[visit.node]) --first;
    const auto members = std::span<const Node>(waiting_).subspan(first);
    for (const Node member : members) number_[member] = next_component_;
    --next_component_;
    open_ -= static_cast<Node>(members.size());
    found(members);
    waiting_.resize(first);
  }

  std::vector<Node> number_;
  std::vector<Visit> path_;
  std::vector<Node> waiting_;
  Node open_ = 0;
  Node next_component_ = ~Node{0};
};

}  // namespace trawl
