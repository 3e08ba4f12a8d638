// Finds the strongly connected components (Tarjan 1972), and keeps what those with an accepting cycle reach.
// A component that has a Streett pair's request and not its grant loses the requesting states, and what is
// left of it is taken apart again (Emerson and Lei 1987).

#include "engine/cycles/tarjan.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "base/components.hpp"
#include "model/full_expansion.hpp"

namespace trawl::engine {
namespace {

using Node = EdgeTable::Node;

/// What all ranks together send to rank 0 at a time.
constexpr std::size_t gathered_bytes = std::size_t{4} << 20;

/// One node's edges at a time, from a table.
class KeptEdges {
 public:
  explicit KeptEdges(const EdgeTable& table) : table_(table) {}

  std::span<const Node> load(Node node) {
    first_ = table_.first(node);
    return table_.targets(node);
  }
  [[nodiscard]] std::uint64_t lacking(std::size_t index) const { return table_.label(first_ + index); }

 private:
  const EdgeTable& table_;
  std::uint64_t first_ = 0;
};

/// The same by expanding the state, on a single rank.
class ExpandedEdges {
 public:
  explicit ExpandedEdges(Subgraph& graph)
      : space_(graph.space()), acceptance_(graph.acceptance().all_marks()) {}

  std::span<const Node> load(Node node) {
    State state = space_.state(node);
    state.reserve(state.size() + Successors::slack);
    edges_.clear();
    Stepper& stepper = space_.stepper(0);
    expand_fully(stepper, state, edges_);
    states_.clear();
    for (const Edge& edge : edges_.edges()) states_.push_back(edges_.target(edge));
    ids_.resize(states_.size());
    space_.find(states_, ids_.data());
    targets_.clear();
    for (std::size_t i = 0; i < ids_.size(); ++i) {
      const bool stored = edges_.edges()[i].has_target() && ids_[i] != no_state;
      targets_.push_back(static_cast<Node>(stored ? ids_[i] : space_.size()));
    }
    return targets_;
  }
  [[nodiscard]] std::uint64_t lacking(std::size_t index) const {
    return acceptance_ & ~edges_.edges()[index].marks;
  }

 private:
  StateSpace& space_;
  std::uint64_t acceptance_;
  Successors edges_;
  std::vector<StateView> states_;
  std::vector<StateId> ids_;
  std::vector<Node> targets_;
};

/// Sets Subgraph::reached on the living nodes that an accepting cycle reaches. Number `nodes` stands for
/// none.
template <class Edges>
class Marking {
 public:
  Marking(const Subgraph& graph, Edges& edges, Node nodes, std::uint8_t* flags)
      : space_(graph.space()),
        acceptance_(graph.acceptance()),
        edges_(edges),
        nodes_(nodes),
        flags_(flags),
        loan_(space_.budget()) {}

  /// If it is cut short, some of the right nodes may have the flag.
  Stop run() {
    try {
      mark_accepting_components();
      for (std::size_t next = 0; next < pending_.size(); ++next) {
        for (const Node target : targets(pending_[next])) reach(target);
      }
      return Stop::none;
    } catch (const CutShort& cut) {
      return cut.stop;
    }
  }

 private:
  static constexpr std::size_t loads_between_checks = 4096;

  /// Such a node is left out of the components that are looked for later.
  static constexpr std::uint8_t settled = Subgraph::reached_again;

  /// Each round leaves one Streett pair fewer to worry about in what is left of a component.
  void mark_accepting_components() {
    for (bool again = true; std::exchange(again, false); components_.reset()) {
      check();
      components_.emplace(std::size_t{nodes_} + 1);
      for (Node start = 0; start < nodes_; ++start) {
        if (flags_[start] == 0 || (flags_[start] & settled) != 0) continue;
        components_->search(
            start, [&](Node node) { return open_targets(node); },
            [&](std::span<const Node> members) { again = !settle(members) || again; });
      }
    }
  }

  /// False if some members are left, among which there may still be an accepting cycle.
  bool settle(std::span<const Node> members) {
    const std::optional<std::uint64_t> marks = inner_marks(members);
    const std::uint64_t missing = marks ? acceptance_.missing(*marks) : 0;
    if (marks && missing == 0) reach(members[0]);
    if (acceptance_.requests == 0) return true;
    const bool lacks_only_grants = missing != 0 && (missing & acceptance_.sets) == 0;
    for (const Node node : members) {
      const bool stays =
          lacks_only_grants && !targets(node).empty() && (~edges_.lacking(0) & missing >> 1) == 0;
      if (!stays && flags_[node] != 0) flags_[node] |= settled;
    }
    return !lacks_only_grants;
  }

  void check() {
    const std::size_t stacks = components_ ? components_->stack_bytes() : 0;
    if (!loan_.raise_to((nodes_ + pending_.size()) * sizeof(Node) + stacks))
      throw CutShort{Stop::memory_limit};
    Subgraph::require(space_.stop_due());
  }

  std::span<const Node> targets(Node node) {
    if (++loads_ % loads_between_checks == 0) check();
    return flags_[node] == 0 ? std::span<const Node>() : edges_.load(node);
  }

  std::span<const Node> open_targets(Node node) {
    return (flags_[node] & settled) != 0 ? std::span<const Node>() : targets(node);
  }

  /// Those of the edges between the members; nothing if there are no such edges.
  std::optional<std::uint64_t> inner_marks(std::span<const Node> members) {
    std::uint64_t lacking = ~std::uint64_t{0};
    bool cyclic = false;
    for (const Node node : members) {
      const std::span<const Node> next = open_targets(node);
      for (std::size_t i = 0; i < next.size(); ++i) {
        // The marks are at hand, and the target's component is a cache miss away.
        const std::uint64_t fewer = lacking & edges_.lacking(i);
        if ((cyclic && fewer == lacking) || !components_->together(node, next[i])) continue;
        if (fewer == 0) return ~fewer;
        lacking = fewer;
        cyclic = true;
      }
    }
    return cyclic ? std::optional(~lacking) : std::nullopt;
  }

  void reach(Node node) {
    if ((flags_[node] & ~settled) != Subgraph::alive) return;
    flags_[node] |= Subgraph::reached;
    pending_.push_back(node);
  }

  StateSpace& space_;
  Acceptance acceptance_;
  Edges& edges_;
  Node nodes_;
  std::uint8_t* flags_;
  HeapCharge loan_;
  std::optional<Components> components_;
  std::deque<Node> pending_;
  std::size_t loads_ = 0;
};

template <class Edges>
Stop mark_in_place(Subgraph& graph, Edges&& edges) {
  if (graph.space().size() > EdgeTable::most_nodes) return Stop::memory_limit;
  const Stop stop = Marking(graph, edges, static_cast<Node>(graph.space().size()), graph.flags()).run();
  if (stop != Stop::none) graph.update();
  return stop;
}

/// All ranks' members in one table on rank 0, numbered rank after rank.
class Gathering {
 public:
  explicit Gathering(Subgraph& graph) : graph_(graph), exchange_(graph.exchange()) {
    Extent mine{graph.members().size(), 0};
    for (const StateId id : graph.members()) mine.edges += graph.edges()->targets(id).size();
    starts_.emplace_back();
    for (const Bytes& bytes : exchange_.all_gather(std::as_bytes(std::span(&mine, 1)))) {
      const auto theirs = Unpacker(bytes).get<Extent>();
      starts_.push_back({starts_.back().nodes + theirs.nodes, starts_.back().edges + theirs.edges});
    }
  }

  Stop mark() {
    const bool is_root = exchange_.rank() == 0;
    const auto [nodes, edges] = starts_.back();
    const std::uint64_t lacking = graph_.sets_in_question();
    MemoryBudget& budget = graph_.space().budget();
    HeapCharge loan(budget);
    if (is_root && loan.raise_to(nodes * (sizeof(Node) + 2))) table_ = EdgeTable::create(budget, nodes, true);
    if (exchange_.any(is_root && !(table_ && table_->reserve(edges, lacking)))) return Stop::memory_limit;

    gather();
    std::vector<Bytes> verdicts(starts_.size() - 1);
    Stop stop = Stop::none;
    if (is_root) {
      renumber();
      std::vector<std::uint8_t> flags(nodes + 1);
      std::fill_n(flags.begin(), nodes, Subgraph::alive);
      KeptEdges kept(*table_);
      stop = Marking(graph_, kept, table_->nodes(), flags.data()).run();
      for (std::size_t rank = 0; rank < verdicts.size(); ++rank) {
        const auto all = std::as_bytes(std::span(flags));
        verdicts[rank].assign(all.data() + starts_[rank].nodes, all.data() + starts_[rank + 1].nodes);
      }
    }
    stop = static_cast<Stop>(exchange_.reduce(static_cast<std::uint64_t>(stop), Reduce::greatest));
    if (stop != Stop::none) return stop;
    const Bytes mine = std::move(exchange_.all_to_all(std::move(verdicts))[0]);
    for (std::size_t i = 0; i < mine.size(); ++i)
      graph_.flags()[graph_.members()[i]] = static_cast<std::uint8_t>(mine[i]);
    return stop;
  }

 private:
  struct Extent {
    std::uint64_t nodes = 0;
    std::uint64_t edges = 0;
  };
  struct SentEdge {
    std::uint64_t lacking;
    Node target;
    std::uint32_t rank;
  };

  void gather() {
    const EdgeTable& own = *graph_.edges();
    std::vector<Extent> next = starts_;
    if (table_) ids_.resize(table_->nodes());
    std::span<const StateId> unsent = graph_.members();
    while (exchange_.any(!unsent.empty())) {
      std::vector<Bytes> outgoing(starts_.size() - 1);
      Packer message(outgoing[0]);
      for (; !unsent.empty() && outgoing[0].size() < gathered_bytes / outgoing.size();
           unsent = unsent.subspan(1)) {
        const StateId id = unsent.front();
        message.put(static_cast<Node>(id));
        message.put(static_cast<std::uint32_t>(own.targets(id).size()));
        for (std::uint64_t edge = own.first(id); edge < own.first(id + 1); ++edge) {
          message.put(SentEdge{own.label(edge), own.target(edge), own.rank(edge)});
        }
      }
      const std::vector<Bytes> arrived = exchange_.all_to_all(std::move(outgoing));
      for (std::size_t rank = 0; rank < arrived.size(); ++rank) take_in(arrived[rank], next[rank]);
    }
  }

  void take_in(const Bytes& bytes, Extent& next) {
    for (Unpacker message(bytes); !message.done();) {
      ids_[next.nodes] = message.get<Node>();
      for (auto left = message.get<std::uint32_t>(); left > 0; --left, ++next.edges) {
        const auto edge = message.get<SentEdge>();
        table_->set(next.edges, edge.rank, edge.target, edge.lacking);
      }
      table_->first(++next.nodes) = next.edges;
    }
  }

  void renumber() {
    graph_.in_pieces(starts_.back().edges, [&](unsigned /*worker*/, IdRange piece) {
      for (std::uint64_t edge = piece.begin; edge < piece.end; ++edge) {
        Node& target = table_->target(edge);
        const Node* const end = ids_.data() + starts_[table_->rank(edge) + 1].nodes;
        const Node* const found =
            std::lower_bound<const Node*>(ids_.data() + starts_[table_->rank(edge)].nodes, end, target);
        target = found != end && *found == target ? static_cast<Node>(found - ids_.data()) : table_->nodes();
      }
    });
  }

  Subgraph& graph_;
  Exchange& exchange_;
  std::vector<Extent> starts_;  ///< by rank, and then the end
  std::unique_ptr<EdgeTable> table_;
  std::vector<Node> ids_;  ///< each node's number on its own rank
};

}  // namespace

bool finish_with_tarjan(Subgraph& graph) {
  const bool alone = graph.exchange().size() == 1;
  if (graph.edges() == nullptr && !alone) return false;
  const Stop stop = !alone                     ? Gathering(graph).mark()
                    : graph.edges() != nullptr ? mark_in_place(graph, KeptEdges(*graph.edges()))
                                               : mark_in_place(graph, ExpandedEdges(graph));
  if (stop == Stop::memory_limit) return false;
  Subgraph::require(stop);
  graph.update(Subgraph::alive | Subgraph::reached);
  return true;
}

}  // namespace trawl::engine
