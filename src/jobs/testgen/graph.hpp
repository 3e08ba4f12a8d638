#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/passes/numbered_graph.hpp"
#include "jobs/testgen/alphabet.hpp"
#include "jobs/testgen/context.hpp"

namespace trawl::testgen {

using engine::Adjacency;
using engine::Arc;
using engine::Link;
using engine::no_node;
using Node = engine::NodeNumber;
/// An edge's number, the same everywhere: its source, and then its choice in the last bits.
using EdgeId = std::uint64_t;

/// The state graph with what tests need of it. Members that are marked as shared are the same on all ranks.
struct Graph : engine::NumberedGraph {
  Alphabet alphabet;                ///< shared
  std::vector<std::string> traces;  ///< shared; by Arc::word
  unsigned choice_bits = 0;         ///< shared

  /// The first arc of a node that is not initial comes from its parent: the least edge from the level above.
  Adjacency in;
  std::vector<std::uint32_t> initial_choices;  ///< by slot, for the nodes of level 0
  std::vector<Node> ends;                      ///< without successors
  /// With GraphRequest::statements, by statement: the least edge that executes it, if this rank has found it.
  std::vector<std::pair<std::size_t, Link>> executions;

  /// Makes the alphabet and the traces, from the symbols of each Arc::word.
  void spell(const std::vector<engine::Word>& spoken);

  [[nodiscard]] EdgeId edge_id(Node source, std::uint32_t choice) const {
    return source << choice_bits | choice;
  }
  [[nodiscard]] Node source_of(EdgeId edge) const { return edge >> choice_bits; }
  [[nodiscard]] std::uint32_t choice_of(EdgeId edge) const {
    return static_cast<std::uint32_t>(edge - (source_of(edge) << choice_bits));
  }
  [[nodiscard]] auto by_owner() const {
    return [this](Node node_number) { return owner(node_number); };
  }
};

struct GraphRequest {
  bool refuse_assertions = true;
  bool refuse_errors = true;
  /// The model records coverage.
  bool statements = false;
  /// The search is the generation's main one, which a checkpoint holds.
  bool is_saved = true;
};

/// Collective. Explores the model, whose events are Symbols. Graph::in is left empty. Throws CutShort and
/// ModelFails.
[[nodiscard]] Graph explore_graph(Context& context, const Model& model, const GraphRequest& request);

/// Collective. By slot, the first arc of a shortest way to one of the `targets`, which each rank gives for
/// its own nodes. `other` is no_node at a target, and where there is no way.
[[nodiscard]] engine::SideArray<Arc> ways_to(Context& context, const Graph& graph, std::vector<Node> targets);

/// Collective. Throws what made a search of the model end early, if anything did.
void require_complete(Context& context, const Model& model, const engine::SearchResult& found);

}  // namespace trawl::testgen
