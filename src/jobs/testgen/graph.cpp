#include "jobs/testgen/graph.hpp"

#include <numeric>
#include <utility>

namespace trawl::testgen {

Adjacency::Adjacency(Job& job, std::vector<Link> links, std::size_t own_nodes, Order order)
    : starts_(own_nodes + 1) {
  links = job.route(std::move(links), [&](const Link& link) { return link.node % job.ranks; });
  for (const Link& link : links) ++starts_[link.node / job.ranks];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  arcs_.resize(links.size());
  for (const Link& link : links) arcs_[--starts_[link.node / job.ranks]] = link.arc;
  for (std::size_t slot = 0; slot < own_nodes; ++slot)
    std::sort(
        arcs_.data() + starts_[slot], arcs_.data() + starts_[slot + 1], [order](const Arc& a, const Arc& b) {
          return order == Order::by_other_end && a.other != b.other ? a.other < b.other : a.choice < b.choice;
        });
}

std::size_t Adjacency::find(std::size_t slot, std::uint32_t choice) const {
  const std::span<const Arc> own = (*this)[slot];
  return starts_[slot] +
         static_cast<std::size_t>(std::ranges::lower_bound(own, choice, {}, &Arc::choice) - own.begin());
}

std::uint64_t Graph::depth(Node node_number) const {
  return static_cast<std::uint64_t>(std::upper_bound(level_starts.begin(), level_starts.end(), node_number) -
                                    level_starts.begin() - 1);
}

std::vector<Arc> ways_to(Job& job, const Graph& graph, std::vector<Node> targets) {
  constexpr std::uint64_t far = UINT64_MAX;
  std::vector<Arc> ways(graph.slots());
  std::vector<std::uint64_t> distances(graph.slots(), far);
  for (const Node target : targets) distances[graph.slot(target)] = 0;
  for (std::uint64_t distance = 1; job.go_on(!targets.empty()); ++distance) {
    std::vector<Link> offers;
    for (const Node target : std::exchange(targets, {}))
      for (const Arc& arc : graph.in[graph.slot(target)])
        offers.push_back({arc.other, {target, arc.word, arc.choice}});
    for (const Link& offer :
         job.route(std::move(offers), [&](const Link& link) { return graph.owner(link.node); })) {
      const std::size_t slot = graph.slot(offer.node);
      if (distances[slot] == far) targets.push_back(offer.node);
      if (distances[slot] == far || (distances[slot] == distance && offer.arc.choice < ways[slot].choice)) {
        distances[slot] = distance;
        ways[slot] = offer.arc;
      }
    }
  }
  return ways;
}

}  // namespace trawl::testgen
