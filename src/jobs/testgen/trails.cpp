// Following a trail would wait for memory or for a message at each edge. So each rank first reads its edges
// in order, and joins each to the one before it if that has come already. This leaves segments. Each segment
// finds the first edge of its trail, and its distance from there, by pointer jumping (Wyllie 1979), in a
// logarithmic number of rounds. Then all edges go to their places, again in order.

#include "jobs/testgen/trails.hpp"

namespace trawl::testgen {
namespace {

constexpr EdgeId no_edge = ~EdgeId{0};
/// Set in the key of an edge that follows another, so that the start of a trail is less than all the rest.
constexpr std::uint64_t follows_another = std::uint64_t{1} << 63;
constexpr std::size_t segments_per_question = 1 << 16;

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
  std::uint32_t edges;
};

class TrailFinder {
 public:
  TrailFinder(Context& context, const Graph& graph) : context_(context), work_(context.work), graph_(graph) {}

  void make_segments() {
    work_.require_memory(graph_.out.size() <= UINT32_MAX);
    segment_of_ = work_.array<std::uint32_t>(graph_.out.size());
    for_each_edge([&](std::size_t slot, std::size_t index, std::size_t edge) {
      const Arc before = index < graph_.in.degree(slot) ? graph_.in.arc(slot, index) : Arc();
      const std::size_t earlier =
          graph_.is_own(before.other) ? graph_.out.find(graph_.slot(before.other), before.choice) : edge;
      segment_of_[edge] = earlier < edge ? segment_of_[earlier] : segments_++;
    });
    work_.check();

    stretches_ = work_.array<Stretch>(segments_);
    destinations_ = work_.array<Destination>(segments_);
    for_each_edge([&](std::size_t slot, std::size_t index, std::size_t edge) {
      if (destinations_[segment_of_[edge]].edges++ != 0) return;
      Stretch& stretch = stretches_[segment_of_[edge]];
      stretch = {no_edge, 0, graph_.edge_id(graph_.node(slot), graph_.out.arc(edge).choice), 0};
      if (index >= graph_.in.degree(slot)) return;
      const Arc before = graph_.in.arc(slot, index);
      stretch.before = graph_.edge_id(before.other, before.choice);
      stretch.least |= follows_another;
    });
    for (std::size_t i = 0; i < segments_; ++i) {
      stretches_[i].length = destinations_[i].edges;
      stretches_[i].distance = destinations_[i].edges - 1;
    }
  }

  /// Joins the stretches that need no message; on one rank that is nearly all the work.
  void join_own() {
    std::vector<bool> visited(segments_);
    std::vector<std::uint32_t> chain;
    for (std::uint32_t start = 0; start < segments_; ++start) {
      for (chain = {start}; !visited[chain.back()];) {
        visited[chain.back()] = true;
        const EdgeId before = stretches_[chain.back()].before;
        if (before == no_edge || owner(before) != work_.rank) break;
        chain.push_back(segment_with(before));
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
      look_up(
          stretches_, open.size(), [&](std::size_t i) { return stretches_[open[i]].before; },
          [&](std::size_t i, const Stretch& earlier) { stretches_[open[i]].extend(earlier); });
      std::erase_if(open, [&](std::uint32_t i) { return stretches_[i].before == no_edge; });
    }
  }

  Trails assemble() {
    Trails trails;
    const std::uint64_t first_place = place_trails(trails.ends);
    look_up(
        destinations_, segments_, [&](std::size_t i) { return stretches_[i].first_of_trail(); },
        [&](std::size_t i, const Destination& trail) {
          destinations_[i] = {trail.place + edges_before(i), trail.rank, destinations_[i].edges};
        });
    stretches_ = {};

    struct Placed {
      std::uint64_t place;
      TrailEdge edge;
    };
    trails.edges = work_.array<TrailEdge>(trails.ends.empty() ? 0 : trails.ends.back().place);
    engine::scatter<Placed>(
        context_.exchange, graph_.slots(),
        [&](std::size_t slot, const auto& send) {
          for (std::size_t edge = graph_.out.first(slot), end = graph_.out.first(slot + 1); edge < end;
               ++edge) {
            const Arc arc = graph_.out.arc(edge);
            Destination& to = destinations_[segment_of_[edge]];
            send(to.rank, Placed{to.place++, {graph_.edge_id(graph_.node(slot), arc.choice), arc.word}});
          }
        },
        [&](const Placed& placed) { trails.edges[placed.place - first_place] = placed.edge; });

    std::vector<EdgeId> last_edges;
    for (const Trails::End& end : trails.ends) last_edges.push_back(EdgeId{trails.edges[end.place - 1].id});
    const std::vector<Node> last_nodes = engine::ask(
        context_.exchange, last_edges, [&](EdgeId edge) { return owner(edge); },
        [&](EdgeId edge) { return graph_.out.arc(number_of(edge)).other; });
    for (std::size_t i = 0; i < last_nodes.size(); ++i) trails.ends[i].node = last_nodes[i];
    return trails;
  }

 private:
  [[nodiscard]] std::size_t owner(EdgeId edge) const { return graph_.owner(graph_.source_of(edge)); }
  [[nodiscard]] std::size_t number_of(EdgeId edge) const {
    return graph_.out.find(graph_.slot(graph_.source_of(edge)), graph_.choice_of(edge));
  }
  [[nodiscard]] std::uint32_t segment_with(EdgeId edge) const { return segment_of_[number_of(edge)]; }
  /// In the segment's trail, once the stretches are joined.
  [[nodiscard]] std::uint64_t edges_before(std::size_t segment) const {
    return stretches_[segment].distance + 1 - destinations_[segment].edges;
  }

  template <class Visit>
  void for_each_edge(const Visit& visit) const {
    for (std::size_t slot = 0, edge = 0; slot < graph_.slots(); ++slot)
      for (std::size_t index = 0, degree = graph_.out.degree(slot); index < degree; ++index)
        visit(slot, index, edge++);
  }

  /// Collective. For each index below `count`, gives `take` the entry of the segment that holds
  /// `edge(index)`.
  template <class Entry, class EdgeOf, class Take>
  void look_up(const engine::SideArray<Entry>& entries, std::size_t count, const EdgeOf& edge,
               const Take& take) {
    for (std::size_t first = 0; work_.go_on(first < count); first += segments_per_question) {
      std::vector<EdgeId> asked;
      for (std::size_t i = first; i < std::min(count, first + segments_per_question); ++i)
        asked.push_back(edge(i));
      const std::vector<Entry> answers = engine::ask(
          context_.exchange, asked, [&](EdgeId one) { return owner(one); },
          [&](EdgeId one) { return entries[segment_with(one)]; });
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
        context_.exchange, segments_,
        [&](std::size_t i, engine::Outbox<Reach>& outbox) {
          const EdgeId first = stretches_[i].first_of_trail();
          outbox.send(owner(first), {first, stretches_[i].distance + 1});
        },
        [&](const Reach& reach) {
          std::uint64_t& length = destinations_[segment_with(reach.first_of_trail)].place;
          length = std::max(length, reach.length);
        });
    std::uint64_t own = 0;
    for (const Destination& destination : destinations_.values()) own += destination.place;
    const std::uint64_t share = context_.sum(own) / work_.ranks + 1;

    struct Extent {
      std::uint64_t begin;
      std::uint64_t end;
    };
    std::uint64_t next = engine::sum_before(context_.exchange, own), first_place = UINT64_MAX;
    engine::route_each<Extent>(
        context_.exchange, segments_,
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
    std::ranges::sort(ends, {}, &Trails::End::place);
    for (Trails::End& end : ends) end.place -= first_place;
    return first_place;
  }

  Context& context_;
  engine::Workspace& work_;
  const Graph& graph_;
  engine::SideArray<std::uint32_t> segment_of_;  ///< by the number of the arc
  std::uint32_t segments_ = 0;
  engine::SideArray<Stretch> stretches_;
  engine::SideArray<Destination> destinations_;
};

}  // namespace

Trails split_into_trails(Context& context, Graph& graph) {
  context.progress("splitting the edges into trails");
  TrailFinder finder(context, graph);
  finder.make_segments();
  graph.in = {};
  finder.join_own();
  finder.join_all();
  return finder.assemble();
}

}  // namespace trawl::testgen
