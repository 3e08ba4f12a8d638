// A trail may be long, and pass through many ranks, so it is put together from the segments that TrailLinks
// finds. Each segment learns the first edge of its trail, and its distance from there, by pointer jumping
// (Wyllie 1979), in a logarithmic number of rounds. Then all edges go to their places.

#include "jobs/testgen/trails.hpp"

#include "base/radix_sort.hpp"
#include "jobs/testgen/trail_links.hpp"

namespace trawl::testgen {
namespace {

constexpr EdgeId no_edge = ~EdgeId{0};
/// Set in the key of an edge that follows another, so that the start of a trail is less than all the rest.
constexpr std::uint64_t follows_another = std::uint64_t{1} << 63;
constexpr std::size_t segments_per_question = 1 << 16;
constexpr std::size_t segments_read_together = 32;

/// What a segment knows of the stretch that ends with it.
struct Stretch {
  EdgeId before;  ///< the edge before the stretch; none once `least` is the trail's own
  std::uint64_t length;
  std::uint64_t least;     ///< key
  std::uint64_t distance;  ///< of the last edge, from the nearest edge with that key

  void extend(Stretch earlier) {
    // Two stretches in a row with one least edge have gone round a circuit.
    before = earlier.least == least ? no_edge : earlier.before;
    if (earlier.least < least) {
      least = earlier.least;
      distance = length + earlier.distance;
    }
    length += earlier.length;
  }
  [[nodiscard]] EdgeId first_of_trail() const { return least & ~follows_another; }
};

/// Where a segment's edges go, when all ranks' trails lie one after the other.
struct Destination {
  std::uint64_t place;
  std::uint32_t rank;
};

class TrailFinder {
 public:
  /// Collective. It needs Graph::in only now.
  TrailFinder(engine::Workspace& work, const Graph& graph, const TrailLinks& links)
      : work_(work),
        graph_(graph),
        links_(links),
        segments_(links.segments().size()),
        stretches_(work_.array<Stretch>(segments_)) {
    for (std::size_t i = 0; const TrailLinks::Segment& segment : links.segments()) {
      Stretch& stretch = stretches_[i++];
      stretch = {no_edge, segment.length,
                 graph.edge_id(graph.node(segment.slot), graph.out.arc(segment.first).choice),
                 segment.length - 1};
      const std::size_t index = segment.first - graph.out.first(segment.slot);
      if (index >= graph.in.degree(segment.slot)) continue;
      const Arc before = graph.in.arc(segment.slot, index);
      stretch.before = graph.edge_id(before.other, before.choice);
      stretch.least |= follows_another;
    }
  }

  /// Joins the stretches that need no message.
  void join_own() {
    std::vector<bool> visited(segments_);
    std::vector<std::uint32_t> chain;
    for (std::uint32_t start = 0; start < segments_; ++start) {
      for (chain = {start}; !visited[chain.back()];) {
        visited[chain.back()] = true;
        const EdgeId before = stretches_[chain.back()].before;
        if (before == no_edge || owner(before) != work_.rank) break;
        chain.push_back(segment_to(before));
      }
      for (; chain.size() > 1; chain.pop_back())
        stretches_[chain[chain.size() - 2]].extend(stretches_[chain.back()]);
    }
  }

  void join_all() {
    std::vector<std::uint32_t> open;
    for (std::uint32_t i = 0; i < segments_; ++i)
      if (stretches_[i].before != no_edge) open.push_back(i);
    while (work_.go_on(!open.empty())) {
      look_up([&](EdgeId last) { return stretches_[segment_to(last)]; }, open.size(),
              [&](std::size_t i) { return stretches_[open[i]].before; },
              [&](std::size_t i, const Stretch& earlier) { stretches_[open[i]].extend(earlier); });
      std::erase_if(open, [&](std::uint32_t i) { return stretches_[i].before == no_edge; });
    }
  }

  Trails assemble() {
    Trails trails;
    destinations_ = work_.array<Destination>(segments_);
    const std::uint64_t first_place = place_trails(trails.ends);
    look_up([&](EdgeId first) { return destinations_[segment_from(first)]; }, segments_,
            [&](std::size_t i) { return stretches_[i].first_of_trail(); },
            [&](std::size_t i, const Destination& trail) {
              destinations_[i] = {trail.place + edges_before(i), trail.rank};
            });
    stretches_ = {};

    struct Placed {
      std::uint64_t place;
      TrailEdge edge;
    };
    trails.edges = work_.array<TrailEdge>(trails.ends.empty() ? 0 : trails.ends.back().place);
    engine::scatter<Placed>(
        work_.exchange, work_.team(), (segments_ + segments_read_together - 1) / segments_read_together,
        [&](std::size_t group, const auto& send) {
          links_.read(
              {group * segments_read_together, std::min(segments_, (group + 1) * segments_read_together)},
              [&](std::size_t segment) { return links_.segments()[segment]; },
              [&](std::size_t segment, std::size_t offset, const TrailEdge& edge, Node /*target*/) {
                send(destinations_[segment].rank, Placed{destinations_[segment].place + offset, edge});
              });
        },
        [&](const Placed& placed) { trails.edges[placed.place - first_place] = placed.edge; });

    std::vector<EdgeId> last_edges;
    for (const Trails::End& end : trails.ends) last_edges.push_back(EdgeId{trails.edges[end.place - 1].id});
    const std::vector<Node> last_nodes = engine::ask(
        work_.exchange, last_edges, [&](EdgeId edge) { return owner(edge); },
        [&](EdgeId edge) { return graph_.out.arc(number_of(edge)).other; });
    for (std::size_t i = 0; i < last_nodes.size(); ++i) trails.ends[i].node = last_nodes[i];
    return trails;
  }

 private:
  [[nodiscard]] std::size_t owner(EdgeId edge) const { return graph_.owner(graph_.source_of(edge)); }
  [[nodiscard]] TrailLinks::ArcNumber number_of(EdgeId edge) const {
    return static_cast<TrailLinks::ArcNumber>(
        graph_.out.find(graph_.slot(graph_.source_of(edge)), graph_.choice_of(edge)));
  }
  [[nodiscard]] std::uint32_t segment_from(EdgeId first) const {
    return links_.segment_from(number_of(first));
  }
  [[nodiscard]] std::uint32_t segment_to(EdgeId last) const { return links_.segment_to(number_of(last)); }
  /// In the segment's trail, once the stretches are joined.
  [[nodiscard]] std::uint64_t edges_before(std::size_t segment) const {
    return stretches_[segment].distance + 1 - links_.segments()[segment].length;
  }

  /// Collective. For each index below `count`, gives `take` the `answer` of the rank that has `edge(index)`.
  template <class Answer, class EdgeOf, class Take>
  void look_up(const Answer& answer, std::size_t count, const EdgeOf& edge, const Take& take) {
    for (std::size_t first = 0; work_.go_on(first < count); first += segments_per_question) {
      std::vector<EdgeId> asked;
      for (std::size_t i = first; i < std::min(count, first + segments_per_question); ++i)
        asked.push_back(edge(i));
      const auto answers = engine::ask(
          work_.exchange, asked, [&](EdgeId one) { return owner(one); }, answer);
      for (std::size_t i = 0; i < answers.size(); ++i) take(first + i, answers[i]);
    }
  }

  /// Collective. Gives each trail's first segment its destination, so that the ranks get equal numbers of
  /// edges as far as whole trails allow. Lists this rank's trails, and returns the place of the first.
  std::uint64_t place_trails(std::vector<Trails::End>& ends) {
    struct Reach {
      EdgeId first_of_trail;
      std::uint64_t length;
    };
    // Until a trail has its place, that holds its length.
    engine::route_each<Reach>(
        work_.exchange, segments_,
        [&](std::size_t i, engine::Outbox<Reach>& outbox) {
          const EdgeId first = stretches_[i].first_of_trail();
          outbox.send(owner(first), {first, stretches_[i].distance + 1});
        },
        [&](const Reach& reach) {
          std::uint64_t& length = destinations_[segment_from(reach.first_of_trail)].place;
          length = std::max(length, reach.length);
        });
    std::uint64_t own = 0;
    for (const Destination& destination : destinations_.values()) own += destination.place;
    const std::uint64_t share = engine::sum(work_.exchange, own) / work_.ranks + 1;

    struct Extent {
      std::uint64_t begin;
      std::uint64_t end;
    };
    std::uint64_t next = engine::sum_before(work_.exchange, own), first_place = UINT64_MAX;
    engine::route_each<Extent>(
        work_.exchange, segments_,
        [&](std::size_t i, engine::Outbox<Extent>& outbox) {
          Destination& trail = destinations_[i];
          const std::uint64_t length = trail.place;
          if (length == 0) return;
          trail.place = std::exchange(next, next + length);
          trail.rank = static_cast<std::uint32_t>((trail.place + length / 2) / share);
          outbox.send(trail.rank, {trail.place, next});
        },
        [&](const Extent& extent) {
          first_place = std::min(first_place, extent.begin);
          ends.push_back({extent.end, no_node});
        });
    radix_sort(std::span(ends), [](const Trails::End& end) { return end.place; });
    for (Trails::End& end : ends) end.place -= first_place;
    return first_place;
  }

  engine::Workspace& work_;
  const Graph& graph_;
  const TrailLinks& links_;
  const std::size_t segments_;
  engine::SideArray<Stretch> stretches_;
  engine::SideArray<Destination> destinations_;
};

/// Collective. Gives `take` the short trails, and returns the others.
Trails long_trails(engine::Workspace& work, Graph& graph, const std::function<void(const Trails&)>& take) {
  const TrailLinks links(work, graph);
  TrailFinder finder(work, graph, links);
  graph.in = {};
  links.for_short_trails(take);
  finder.join_own();
  finder.join_all();
  return finder.assemble();
}

}  // namespace

void split_into_trails(engine::Workspace& work, Graph& graph,
                       const std::function<void(const Trails&)>& take) {
  const Trails rest = long_trails(work, graph, take);
  graph.out = {};
  take(rest);
}

}  // namespace trawl::testgen
