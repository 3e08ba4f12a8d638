// Each edge finds the first edge of its trail, and its distance from there, by pointer jumping (Wyllie 1979).
// A trail of n edges takes log n rounds of messages, where a walker would take n.

#include "jobs/testgen/trails.hpp"

#include <numeric>

namespace trawl::testgen {
namespace {

constexpr EdgeId no_edge = ~EdgeId{0};
/// Set in the key of an edge that follows another, so that the start of a trail is less than all the rest.
constexpr std::uint64_t follows_another = std::uint64_t{1} << 63;

/// What an edge knows of the stretch that ends with it.
struct Stretch {
  EdgeId before = no_edge;  ///< the edge before the stretch; none once `least` is the trail's own
  std::uint64_t length = 1;
  std::uint64_t least = 0;     ///< key
  std::uint64_t distance = 0;  ///< from the nearest edge with that key

  void extend(Stretch earlier) {
    // Two stretches in a row with one least edge have gone round a circuit.
    before = earlier.least == least ? no_edge : earlier.before;
    if (earlier.least < least) {
      least = earlier.least;
      distance = length + earlier.distance;
    }
    length += earlier.length;
  }
};

struct PlacedLink {
  std::uint64_t trail;
  std::uint64_t distance;
  Link link;
};

class TrailFinder {
 public:
  TrailFinder(Job& job, const Graph& graph, const Adjacency& in, const Adjacency& out)
      : job_(job), graph_(graph), out_(out) {
    stretches_.reserve(out.size());
    bool too_many_choices = false;
    for (std::size_t slot = 0; slot < graph.slots(); ++slot)
      for (std::size_t i = 0; i < out[slot].size(); ++i) {
        too_many_choices = too_many_choices || out[slot][i].choice >> choice_bits != 0;
        const EdgeId own = edge_id(graph.node(slot), out[slot][i].choice);
        stretches_.push_back(i < in[slot].size() ? Stretch{edge_id(in[slot][i].other, in[slot][i].choice), 1,
                                                           own | follows_another}
                                                 : Stretch{.least = own});
      }
    if (job.exchange.any(too_many_choices)) throw InputError("a state has more than 2^26 successors");
  }

  /// Joins the stretches that need no message; on one rank that is nearly all the work.
  void join_own() {
    std::vector<bool> visited(stretches_.size());
    std::vector<std::size_t> chain;
    for (std::size_t start = 0; start < stretches_.size(); ++start) {
      for (chain = {start}; !visited[chain.back()];) {
        visited[chain.back()] = true;
        const EdgeId before = stretches_[chain.back()].before;
        if (before == no_edge || owner(before) != job_.rank) break;
        chain.push_back(number(before));
      }
      for (; chain.size() > 1; chain.pop_back())
        stretches_[chain[chain.size() - 2]].extend(stretches_[chain.back()]);
    }
  }

  void join_all() {
    constexpr std::size_t edges_per_exchange = 1 << 18;
    std::vector<std::size_t> open;
    for (std::size_t i = 0; i < stretches_.size(); ++i)
      if (stretches_[i].before != no_edge) open.push_back(i);
    while (job_.go_on(!open.empty())) {
      for (std::size_t first = 0; job_.go_on(first < open.size()); first += edges_per_exchange) {
        std::vector<EdgeId> asked;
        for (std::size_t i = first; i < std::min(open.size(), first + edges_per_exchange); ++i)
          asked.push_back(stretches_[open[i]].before);
        const std::vector<Stretch> earlier = job_.ask(
            asked, [&](EdgeId edge) { return owner(edge); },
            [&](EdgeId edge) { return stretches_[number(edge)]; });
        for (std::size_t i = 0; i < earlier.size(); ++i) stretches_[open[first + i]].extend(earlier[i]);
      }
      std::erase_if(open, [&](std::size_t i) { return stretches_[i].before == no_edge; });
    }
  }

  Trails assemble() {
    std::vector<PlacedLink> placed;
    placed.reserve(out_.size());
    for (std::size_t slot = 0; slot < graph_.slots(); ++slot)
      for (const Arc& arc : out_[slot])
        placed.push_back(
            {stretches_[placed.size()].least, stretches_[placed.size()].distance, {graph_.node(slot), arc}});
    stretches_ = {};
    placed = job_.route(std::move(placed),
                        [&](const PlacedLink& one) { return scattered(source_of(one.trail)) % job_.ranks; });
    std::sort(placed.begin(), placed.end(), [](const PlacedLink& a, const PlacedLink& b) {
      return a.trail != b.trail ? a.trail < b.trail : a.distance < b.distance;
    });
    Trails trails;
    trails.links.reserve(placed.size());
    for (std::size_t i = 0; i < placed.size(); ++i) {
      trails.links.push_back(placed[i].link);
      if (i + 1 == placed.size() || placed[i + 1].distance == 0) trails.ends.push_back(i + 1);
    }
    return trails;
  }

 private:
  [[nodiscard]] std::size_t owner(EdgeId edge) const { return graph_.owner(source_of(edge)); }
  [[nodiscard]] std::size_t number(EdgeId edge) const {
    return out_.find(graph_.slot(source_of(edge)), choice_of(edge));
  }

  Job& job_;
  const Graph& graph_;
  const Adjacency& out_;
  std::vector<Stretch> stretches_;  ///< by the number of the arc
};

}  // namespace

Trails split_into_trails(Job& job, const Graph& graph, const Adjacency& in, const Adjacency& out) {
  job.progress("splitting the edges into trails");
  job.check(out.size() * (sizeof(Stretch) + (job.ranks == 1 ? 1 : 2) * sizeof(PlacedLink)));
  TrailFinder finder(job, graph, in, out);
  finder.join_own();
  finder.join_all();
  return finder.assemble();
}

}  // namespace trawl::testgen
