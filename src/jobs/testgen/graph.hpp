#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "jobs/testgen/alphabet.hpp"
#include "jobs/testgen/job.hpp"
#include "trawl/model.hpp"

namespace trawl::testgen {

/// A state's place in the order of (depth, bytes), so it is the same on any number of ranks and threads.
using Node = std::uint64_t;
inline constexpr Node no_node = ~Node{0};

/// An edge, seen from one of its ends.
struct Arc {
  Node other = no_node;
  std::uint32_t word = 0;    ///< its events; 0 if it has none
  std::uint32_t choice = 0;  ///< its index among its source's edges
};

/// An edge with both ends.
struct Link {
  Node node;
  Arc arc;
};

/// The arcs of this rank's nodes.
class Adjacency {
 public:
  Adjacency() = default;
  /// Takes each link to its node's owner. A node's arcs are in the order of (choice) or (other end, choice).
  enum class Order : std::uint8_t { by_choice, by_other_end };
  Adjacency(Job& job, std::vector<Link> links, std::size_t own_nodes, Order order);

  [[nodiscard]] std::span<const Arc> operator[](std::size_t slot) const {
    return std::span(arcs_).subspan(starts_[slot], starts_[slot + 1] - starts_[slot]);
  }
  /// Arcs are numbered from 0, node by node.
  [[nodiscard]] std::size_t size() const noexcept { return arcs_.size(); }
  [[nodiscard]] std::size_t first(std::size_t slot) const { return starts_[slot]; }
  /// The number of the node's arc with this choice, which must exist. Requires Order::by_choice.
  [[nodiscard]] std::size_t find(std::size_t slot, std::uint32_t choice) const;
  [[nodiscard]] const Arc& arc(std::size_t number) const { return arcs_[number]; }

 private:
  std::vector<std::size_t> starts_;
  std::vector<Arc> arcs_;
};

/// A model's state graph, as numbers. Node n lies in slot n / ranks of rank n % ranks; the members that are
/// marked as shared are the same on all ranks.
struct Graph {
  std::uint64_t rank = 0;
  std::uint64_t ranks = 1;

  std::vector<Node> level_starts;  ///< shared; the last entry is the number of nodes
  Alphabet alphabet;               ///< shared
  std::vector<std::string> words;  ///< shared; each a trace
  std::uint64_t edges = 0;         ///< shared

  Adjacency out;
  /// The first arc of a node that is not initial comes from its parent: the least edge from the level above.
  Adjacency in;
  std::vector<std::uint32_t> initial_choices;  ///< by slot, for the nodes of level 0
  std::vector<Node> ends;                      ///< without successors
  std::vector<Link> failures;                  ///< a node's first edge with a failing assertion
  /// With GraphRequest::statements, by statement: the least edge that executes it, if this rank has found it.
  std::vector<std::pair<std::size_t, Link>> executions;

  [[nodiscard]] Node nodes() const { return level_starts.back(); }
  [[nodiscard]] std::size_t levels() const { return level_starts.size() - 1; }
  [[nodiscard]] std::uint64_t depth(Node node) const;
  [[nodiscard]] std::size_t owner(Node node) const noexcept { return node % ranks; }
  [[nodiscard]] std::size_t slot(Node node) const noexcept { return node / ranks; }
  [[nodiscard]] Node node(std::size_t slot_number) const noexcept { return slot_number * ranks + rank; }
  /// How many of the nodes below `limit` this rank has.
  [[nodiscard]] std::size_t slots_below(Node limit) const noexcept {
    return (limit + ranks - 1 - rank) / ranks;
  }
  [[nodiscard]] std::size_t slots() const { return slots_below(nodes()); }
  [[nodiscard]] auto by_owner() const {
    return [this](Node node_number) { return owner(node_number); };
  }
};

struct GraphRequest {
  bool refuse_assertions = true;
  bool refuse_errors = true;
  /// The model records coverage.
  bool statements = false;
};

/// Collective. Explores the model, whose events are Symbols. Throws Stopped and ModelFails.
[[nodiscard]] Graph explore_graph(Job& job, const Model& model, const GraphRequest& request);

/// Collective. By slot, the first arc of a shortest way to one of the `targets`, which each rank gives for
/// its own nodes. `other` is no_node at a target, and where there is no way.
[[nodiscard]] std::vector<Arc> ways_to(Job& job, const Graph& graph, std::vector<Node> targets);

/// Collective. Throws what made a search of the model end early, if anything did.
void require_complete(Job& job, const Model& model, const engine::SearchResult& found);

}  // namespace trawl::testgen
