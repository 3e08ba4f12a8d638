// A minimum flow with at least 1 on each edge. With every edge taken once, a node with more edges out than in
// has to start paths, and one with more in has paths to spare. Each spare path that can be led on to such a
// start saves a test, and the most that can is a maximum flow (Dinic 1970) over edges without a capacity.

#include <numeric>

#include "jobs/testgen/trails.hpp"

namespace trawl::testgen {
namespace {

void require_no_cycle(const Graph& graph) {
  std::vector<std::size_t> waiting(graph.nodes());
  std::vector<Node> ready;
  for (Node node = 0; node < graph.nodes(); ++node)
    if ((waiting[node] = graph.in.degree(node)) == 0) ready.push_back(node);
  for (std::size_t next = 0; next < ready.size(); ++next)
    for (const Arc arc : graph.out[ready[next]])
      if (--waiting[arc.other] == 0) ready.push_back(arc.other);
  if (ready.size() != graph.nodes())
    throw InputError("--minimize optimal needs a state graph without cycles", "try --minimize greedy");
}

class SparePaths {
 public:
  explicit SparePaths(const Graph& graph) : graph_(graph), spare_(graph.nodes()), repeats_(graph.out.size()) {
    for (Node node = 0; node < graph.nodes(); ++node)
      spare_[node] = static_cast<std::int64_t>(graph.in.degree(node)) -
                     static_cast<std::int64_t>(graph.out.degree(node));
  }

  /// Leads spare paths along shortest ways. False if no more can be.
  bool lead_on() {
    const std::vector<Node> sources = find_levels();
    next_way_.assign(graph_.nodes(), 0);
    bool moved = false;
    for (const Node source : sources)
      while (spare_[source] > 0 && lead_from(source)) moved = true;
    return moved;
  }

  Trails paths(engine::Workspace& work) {
    const auto repeats = static_cast<std::size_t>(std::reduce(repeats_.begin(), repeats_.end()));
    Trails trails{work.array<TrailEdge>(graph_.out.size() + repeats)};
    std::vector<std::size_t> next_arc(graph_.nodes());
    std::size_t place = 0;
    for (Node start = 0; start < graph_.nodes(); ++start)
      for (std::int64_t missing = spare_[start]; missing < 0; ++missing) {
        Node node = start;
        while (next_arc[node] < graph_.out.degree(node)) {
          const std::size_t number = graph_.out.first(node) + next_arc[node];
          const Arc arc = graph_.out.arc(number);
          trails.edges[place++] = {graph_.edge_id(node, arc.choice), arc.word};
          if (repeats_[number]-- == 0) ++next_arc[node];
          node = arc.other;
        }
        trails.ends.push_back({place, node});
      }
    return trails;
  }

 private:
  static constexpr std::uint64_t unreached = UINT64_MAX;

  /// Along an edge, or back along one to undo a repeat.
  struct Way {
    Node target;
    std::size_t arc;
    bool forward;
  };

  [[nodiscard]] std::size_t ways(Node node) const { return graph_.out.degree(node) + graph_.in.degree(node); }
  [[nodiscard]] Way way(Node node, std::size_t i) const {
    if (i < graph_.out.degree(node)) return {graph_.out.arc(node, i).other, graph_.out.first(node) + i, true};
    const Arc arc = graph_.in.arc(node, i - graph_.out.degree(node));
    return {arc.other, graph_.out.find(arc.other, arc.choice), false};
  }
  [[nodiscard]] bool is_open(const Way& one) const { return one.forward || repeats_[one.arc] > 0; }

  std::vector<Node> find_levels() {
    levels_.assign(graph_.nodes(), unreached);
    std::vector<Node> queue;
    for (Node node = 0; node < graph_.nodes(); ++node)
      if (spare_[node] > 0) levels_[queue.emplace_back(node)] = 0;
    const std::size_t sources = queue.size();
    for (std::size_t next = 0; next < queue.size(); ++next)
      for (std::size_t i = 0; i < ways(queue[next]); ++i)
        if (const Way one = way(queue[next], i); is_open(one) && levels_[one.target] == unreached) {
          levels_[one.target] = levels_[queue[next]] + 1;
          queue.push_back(one.target);
        }
    queue.resize(sources);
    return queue;
  }

  bool lead_from(Node source) {
    std::vector<Way> route;
    Node node = source;
    while (spare_[node] >= 0) {
      if (next_way_[node] == ways(node)) {
        if (route.empty()) return false;
        route.pop_back();
        node = route.empty() ? source : route.back().target;
        ++next_way_[node];
      } else if (const Way one = way(node, next_way_[node]);
                 is_open(one) && levels_[one.target] == levels_[node] + 1) {
        node = route.emplace_back(one).target;
      } else {
        ++next_way_[node];
      }
    }
    std::int64_t amount = std::min(spare_[source], -spare_[node]);
    for (const Way& one : route)
      if (!one.forward) amount = std::min(amount, repeats_[one.arc]);
    for (const Way& one : route) repeats_[one.arc] += one.forward ? amount : -amount;
    spare_[source] -= amount;
    spare_[node] += amount;
    return true;
  }

  const Graph& graph_;
  std::vector<std::int64_t> spare_;    ///< by node; negative where paths must start
  std::vector<std::int64_t> repeats_;  ///< by arc: how much more often than once it is taken
  std::vector<std::uint64_t> levels_;
  std::vector<std::size_t> next_way_;
};

}  // namespace

Trails fewest_paths(Context& context, const Graph& graph) {
  engine::HeapCharge flows(context.work.budget());
  context.work.require_memory(flows.raise_to((4 * graph.nodes() + graph.edges) * sizeof(std::uint64_t)));
  require_no_cycle(graph);
  SparePaths flow(graph);
  while (context.work.go_on(flow.lead_on())) context.progress("finding the fewest paths");
  return flow.paths(context.work);
}

}  // namespace trawl::testgen
