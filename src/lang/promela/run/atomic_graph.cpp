#include "lang/promela/run/atomic_graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "lang/promela/run/events.hpp"
#include "trawl/stop_token.hpp"

namespace trawl::promela {
namespace {

/// The table's node, and a level of the walk, which may hold another copy of the state.
constexpr std::size_t bookkeeping_per_node = 400;
constexpr Id nodes_between_polls = 4096;

std::string key_of(const Run& run) {
  return fmt::format("{} {} {}", run.pid, run.flags,
                     std::string_view(reinterpret_cast<const char*>(run.state.data()), run.state.size()));
}

}  // namespace

bool AtomicGraph::afford(std::size_t bytes) {
  if (bytes > memory_left_) return false;
  memory_left_ -= bytes;
  return true;
}

bool AtomicGraph::enter(Run& run) {
  const auto [entry, is_new] = ids_.emplace(key_of(run), static_cast<Id>(ids_.size()));
  const Id id = entry->second;
  if (!path_.empty()) add_link(id, run);
  if (!is_new) {
    has_cycle_ = has_cycle_ || nodes_[id].on_path;
    return false;
  }
  stopped = stopped || !afford(2 * run.state.size() + bookkeeping_per_node) ||
            (id % nodes_between_polls == 0 && StopToken::stop_requested());
  std::uint8_t marks = system_.program.trace == none ? 0 : machine_.point(trace_pid).marks;
  for (std::uint32_t pid = 0; pid < run.processes; ++pid)
    if (pid != run.pid) marks |= machine_.point(pid).marks;
  nodes_.push_back({.marks = static_cast<std::uint8_t>(marks & ~mark::end), .on_path = true});
  path_.push_back({id, run.happenings});
  return true;
}

void AtomicGraph::add_link(Id target, const Run& run) {
  Link& link = nodes_[path_.back().node].links.emplace_back(Link{target});
  for (const Happening& happening : effects_.log(run).subspan(path_.back().happenings)) {
    const Step& step = *happening.step;
    link.accepts = link.accepts || (step.then != Step::Then::anyone &&
                                    (system_.program.points[step.target].marks & mark::accept) != 0);
    link.has_event = link.has_event || gives_event(system_, happening);
    link.steps.emplace_back(&step, happening.pid);
  }
  stopped = !afford(2 * sizeof link + link.steps.size() * sizeof(Happening));
}

void AtomicGraph::leave() {
  nodes_[path_.back().node].on_path = false;
  path_.pop_back();
}

void AtomicGraph::arrive(Run& /*run*/) {
  if (!path_.empty()) nodes_[path_.back().node].exits = true;
}

Id AtomicGraph::node_of(const Run& run) const { return ids_.at(key_of(run)); }

std::vector<bool> AtomicGraph::ways_out() const {
  Graph graph(nodes_.size());
  std::vector<bool> reaches_exit(nodes_.size());
  for (Id id = 0; id < nodes_.size(); ++id) {
    for (const Link& link : nodes_[id].links) graph[id].push_back(link.target);
    reaches_exit[id] = nodes_[id].exits;
  }
  mark_predecessors(graph, reaches_exit);
  return reaches_exit;
}

bool AtomicGraph::may_repeat(const Link& link, bool avoids_progress) const {
  return !link.has_event && !(avoids_progress && (nodes_[link.target].marks & mark::progress) != 0);
}

std::vector<AtomicGraph::Loop> AtomicGraph::loops() const {
  const std::vector<bool> leads_out = ways_out();
  std::vector<Loop> found;
  add_loops(true, leads_out, found);
  if (std::ranges::any_of(nodes_, [](const Node& node) { return (node.marks & mark::progress) != 0; }))
    add_loops(false, leads_out, found);
  return found;
}

void AtomicGraph::add_loops(bool avoids_progress, const std::vector<bool>& ways_out,
                            std::vector<Loop>& loops) const {
  Graph graph(nodes_.size());
  for (Id id = 0; id < nodes_.size(); ++id)
    for (const Link& link : nodes_[id].links)
      if (ways_out[id] && may_repeat(link, avoids_progress)) graph[id].push_back(link.target);
  const std::vector<Id> component = components(graph);
  std::map<Id, Loop> by_component;
  for (Id id = 0; id < nodes_.size(); ++id) {
    for (std::size_t i = 0; ways_out[id] && i < nodes_[id].links.size(); ++i) {
      const Link& link = nodes_[id].links[i];
      if (!may_repeat(link, avoids_progress) || component[link.target] != component[id]) continue;
      const std::uint8_t marks = nodes_[id].marks | (link.accepts ? mark::accept : 0);
      Loop& loop = by_component[component[id]];
      if (loop.anchor == none || (marks & ~loop.marks & mark::accept) != 0) loop = {id, i, loop.marks};
      loop.marks |= marks;
    }
  }
  for (const auto& [leader, loop] : by_component)
    if (avoids_progress || (loop.marks & mark::progress) != 0) loops.push_back(loop);
}

std::vector<Happening> AtomicGraph::turn_of(const Loop& loop) const {
  // Breadth first from the loop's own link, until the anchor is reached again.
  const Link& first = nodes_[loop.anchor].links[loop.link];
  std::vector<std::pair<Id, const Link*>> arrival(nodes_.size(), {none, nullptr});
  arrival[first.target] = {none, &first};
  std::vector<Id> queue = {first.target};
  for (std::size_t i = 0; arrival[loop.anchor].second == nullptr; ++i) {
    for (const Link& link : nodes_[queue[i]].links) {
      if (!may_repeat(link, (loop.marks & mark::progress) == 0) || arrival[link.target].second != nullptr)
        continue;
      arrival[link.target] = {queue[i], &link};
      queue.push_back(link.target);
    }
  }
  std::vector<const Link*> links;
  for (Id id = loop.anchor; id != none; id = arrival[id].first) links.push_back(arrival[id].second);
  std::vector<Happening> turn;
  for (; !links.empty(); links.pop_back())
    for (const auto& [step, pid] : links.back()->steps) turn.push_back({.step = step, .pid = pid});
  return turn;
}

}  // namespace trawl::promela
