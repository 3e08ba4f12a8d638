#include "engine/cycles/tarjan.hpp"

#include <algorithm>
#include <cstring>

#include "base/components.hpp"

namespace trawl::engine {
namespace {

using Node = EdgeTable::Node;

/// What all ranks together send to rank 0 at a time.
constexpr std::size_t gathered_bytes = std::size_t{4} << 20;

/// A share of the budget, for memory that comes from the heap.
class Loan {
 public:
  Loan(MemoryBudget& budget, std::uint64_t bytes)
      : budget_(budget), bytes_(bytes), granted_(budget.take(bytes)) {}
  ~Loan() { budget_.give_back(granted_ ? bytes_ : 0); }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  [[nodiscard]] bool granted() const { return granted_; }

 private:
  MemoryBudget& budget_;
  std::uint64_t bytes_;
  bool granted_;
};

/// Sets Subgraph::reached on the living nodes that an accepting cycle reaches.
void mark_from_accepting_cycles(const EdgeTable& table, std::uint8_t* flags) {
  const auto targets = [&](Node node) {
    return flags[node] == 0 ? std::span<const Node>() : table.targets(node);
  };
  std::vector<Node> pending;
  const auto reach = [&](Node node) {
    if (flags[node] != Subgraph::alive) return;
    flags[node] |= Subgraph::reached;
    pending.push_back(node);
  };
  Components components(std::size_t{table.nodes()} + 1);
  const auto is_accepting = [&](std::span<const Node> members) {
    std::uint64_t lacking = ~std::uint64_t{0};
    bool cyclic = false;
    for (const Node node : members) {
      for (std::uint64_t edge = table.first(node); edge < table.first(node + 1); ++edge) {
        // The marks are at hand, and the target's component is a cache miss away.
        const std::uint64_t fewer = lacking & table.lacking(edge);
        if ((cyclic && fewer == lacking) || !components.together(node, table.target(edge))) continue;
        if (fewer == 0) return true;
        lacking = fewer;
        cyclic = true;
      }
    }
    return false;
  };
  for (Node start = 0; start < table.nodes(); ++start) {
    if (flags[start] == 0) continue;
    components.search(start, targets, [&](std::span<const Node> members) {
      if (flags[members[0]] != 0 && is_accepting(members)) reach(members[0]);
    });
  }
  for (std::size_t next = 0; next < pending.size(); ++next) {
    for (const Node target : table.targets(pending[next])) reach(target);
  }
}

bool mark_in_place(Subgraph& graph) {
  const std::uint64_t bytes =
      graph.space().size() * sizeof(Node) + graph.total() * Components::bytes_per_node;
  const Loan loan(graph.space().budget(), bytes);
  if (loan.granted()) mark_from_accepting_cycles(*graph.edges(), graph.flags());
  return loan.granted();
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

  bool mark() {
    const bool is_root = exchange_.rank() == 0;
    const auto [nodes, edges] = starts_.back();
    const std::uint64_t lacking = graph_.sets_in_question();
    MemoryBudget& budget = graph_.space().budget();
    const Loan loan(budget, is_root ? nodes * (Components::bytes_per_node + sizeof(Node) + 2) : 0);
    if (is_root && loan.granted()) table_ = EdgeTable::create(budget, nodes, true);
    if (exchange_.any(is_root && !(table_ && table_->reserve(edges, lacking)))) return false;

    gather();
    std::vector<Bytes> verdicts(starts_.size() - 1);
    if (is_root) {
      renumber();
      std::vector<std::uint8_t> flags(nodes + 1);
      std::fill_n(flags.begin(), nodes, Subgraph::alive);
      mark_from_accepting_cycles(*table_, flags.data());
      for (std::size_t rank = 0; rank < verdicts.size(); ++rank) {
        const auto all = std::as_bytes(std::span(flags));
        verdicts[rank].assign(all.data() + starts_[rank].nodes, all.data() + starts_[rank + 1].nodes);
      }
    }
    const Bytes mine = std::move(exchange_.all_to_all(std::move(verdicts))[0]);
    for (std::size_t i = 0; i < mine.size(); ++i)
      graph_.flags()[graph_.members()[i]] = static_cast<std::uint8_t>(mine[i]);
    return true;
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
          message.put(SentEdge{own.lacking(edge), own.target(edge), own.rank(edge)});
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
        table_->target(next.edges) = edge.target;
        table_->rank(next.edges) = edge.rank;
        table_->set_lacking(next.edges, edge.lacking);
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
  if (graph.edges() == nullptr) return false;
  if (!(graph.exchange().size() == 1 ? mark_in_place(graph) : Gathering(graph).mark())) return false;
  graph.update(Subgraph::alive | Subgraph::reached);
  return true;
}

}  // namespace trawl::engine
