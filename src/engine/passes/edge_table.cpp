#include "engine/passes/edge_table.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>

namespace trawl::engine {
namespace {

/// Bounds the addresses that a table reserves, whatever the memory limit.
constexpr std::uint64_t most_edges_per_table = std::uint64_t{1} << 38;

/// More threads would gain little, as each of them reads as much.
constexpr unsigned most_readers_of_all_edges = 8;

std::size_t index_bytes(std::uint64_t nodes) { return (nodes + 2) * sizeof(std::uint64_t); }

/// On its way to the rank of its target.
struct TurnedEdge {
  std::uint64_t label;
  EdgeTable::Node target;
  EdgeTable::Node source;
  std::uint32_t source_rank;
};

}  // namespace

EdgeTable::EdgeTable(MemoryBudget& budget, Node nodes, bool with_ranks, std::uint64_t most_edges)
    : budget_(budget),
      nodes_(nodes),
      most_edges_(std::min({budget.left() / sizeof(Node), most_edges_per_table, most_edges}) + 1),
      first_(budget, index_bytes(nodes)),
      targets_(budget, most_edges_ * sizeof(Node)),
      ranks_(with_ranks ? std::make_unique<Region>(budget, most_edges_ * sizeof(std::uint32_t)) : nullptr) {}

std::unique_ptr<EdgeTable> EdgeTable::create(MemoryBudget& budget, std::uint64_t nodes, bool with_ranks,
                                             std::uint64_t most_edges) {
  if (nodes > most_nodes) return nullptr;
  std::unique_ptr<EdgeTable> table(new EdgeTable(budget, static_cast<Node>(nodes), with_ranks, most_edges));
  return table->first_.grow_to(index_bytes(nodes)) ? std::move(table) : nullptr;
}

bool EdgeTable::reserve(std::uint64_t edges, std::uint64_t label_bits) {
  if (edges > most_edges_) return false;
  for (unsigned shift = 0; (label_bits & ~label_bits_) != 0; shift += 8) {
    const std::uint64_t byte = std::uint64_t{0xFF} << shift;
    if ((label_bits & ~label_bits_ & byte) == 0) continue;
    auto region = std::make_unique<Region>(budget_, most_edges_);
    planes_.push_back({region->data<std::uint8_t>(), shift, std::move(region)});
    label_bits_ |= byte;
  }
  return targets_.grow_to(edges * sizeof(Node)) &&
         (!ranks_ || ranks_->grow_to(edges * sizeof(std::uint32_t))) &&
         std::ranges::all_of(planes_, [&](const Plane& plane) { return plane.region->grow_to(edges); });
}

/// Calls `visit(source, edge)` in the order of the edges. Whether an edge is one of them is a toss-up, so
/// they are listed without a branch, and then the waits of the visits for memory overlap.
template <class Visit>
void EdgeTable::for_edges_into(std::uint32_t own_rank, IdRange nodes, const Visit& visit) const {
  std::array<std::pair<Node, std::uint64_t>, 256> listed;
  std::size_t count = 0;
  const auto flush = [&] {
    for (const auto& [source, edge] : std::span(listed).first(std::exchange(count, 0))) visit(source, edge);
  };
  for (Node source = 0; source < nodes_; ++source) {
    for (std::uint64_t edge = first(source), end = first(source + 1); edge < end; ++edge) {
      listed[count] = {source, edge};
      count +=
          std::size_t{target_rank(edge) == own_rank} & std::size_t{target(edge) - nodes.begin < nodes.size()};
      if (count == listed.size()) flush();
    }
  }
  flush();
}

// A counting sort. A node's count stands two places on, so that after the sums the entry one place on is
// where its next edge goes, and in the end where its edges stop. Each thread reads all edges, and takes those
// into its share of the nodes: reading in order is far cheaper than a locked instruction at a random place.
std::unique_ptr<EdgeTable> EdgeTable::reversed(Exchange& exchange, const Team& team) const {
  std::unique_ptr<EdgeTable> turned = create(budget_, nodes_, ranks_ != nullptr, sum(exchange, edges()));
  if (exchange.any(!turned)) return nullptr;
  const auto own_rank = static_cast<std::uint32_t>(exchange.rank());
  const auto for_turned_edges = [&](const auto& take) {
    const auto turn = [&](Node source, std::uint64_t edge) {
      return TurnedEdge{label(edge), target(edge), source, own_rank};
    };
    team.at_most(most_readers_of_all_edges).for_shares(nodes_, [&](std::size_t /*share*/, IdRange nodes) {
      for_edges_into(own_rank, nodes, [&](Node source, std::uint64_t edge) { take(turn(source, edge)); });
    });
    route_each<TurnedEdge>(
        exchange, exchange.size() == 1 ? 0 : nodes_,
        [&](std::uint64_t source, Outbox<TurnedEdge>& outbox) {
          for (std::uint64_t edge = first(source), end = first(source + 1); edge < end; ++edge)
            if (target_rank(edge) != own_rank)
              outbox.send(target_rank(edge), turn(static_cast<Node>(source), edge));
        },
        take);
  };
  std::uint64_t* const places = &turned->first(1);
  for_turned_edges([&](const TurnedEdge& edge) { ++places[edge.target + 1]; });
  std::partial_sum(places, places + nodes_ + 1, places);
  const std::uint64_t label_bits = exchange.reduce(label_bits_, Reduce::bit_or);
  if (exchange.any(!turned->reserve(places[nodes_], label_bits))) return nullptr;
  for_turned_edges([&](const TurnedEdge& edge) {
    turned->set(places[edge.target]++, edge.source_rank, edge.source, edge.label);
  });
  team.for_shares(nodes_, [&](std::size_t /*share*/, IdRange nodes) { turned->sort_each_node(nodes); });
  return turned;
}

void EdgeTable::sort_each_node(IdRange nodes) const {
  const auto end_of = [&](std::uint64_t edge) {
    return std::uint64_t{target_rank(edge)} << 32 | target(edge);
  };
  std::vector<std::pair<std::uint64_t, std::uint64_t>> edges;
  for (std::uint64_t node = nodes.begin; node < nodes.end; ++node) {
    const std::uint64_t begin = first(node), end = first(node + 1);
    std::uint64_t rising = begin + 1;
    while (rising < end && end_of(rising - 1) < end_of(rising)) ++rising;
    if (rising >= end) continue;
    edges.clear();
    for (std::uint64_t edge = begin; edge < end; ++edge) edges.emplace_back(end_of(edge), label(edge));
    std::ranges::sort(edges);
    for (std::uint64_t edge = begin; const auto& [other, bits] : edges)
      set(edge++, static_cast<std::uint32_t>(other >> 32), static_cast<Node>(other), bits);
  }
}

}  // namespace trawl::engine
