#include "lang/promela/run/atomic_graph.hpp"

#include <fmt/core.h>

#include "model/impatience.hpp"

namespace trawl::promela {
namespace {

/// The table's node, the edges, and a level of the walk, which may hold another copy of the state.
constexpr std::size_t bookkeeping_per_node = 400;
constexpr Id nodes_between_polls = 4096;

std::string key_of(StateView state, std::uint32_t pid, std::uint16_t flags) {
  return fmt::format("{} {} {}", pid, flags,
                     std::string_view(reinterpret_cast<const char*>(state.data()), state.size()));
}

}  // namespace

bool AtomicGraph::enter(Run& run) {
  const auto [entry, is_new] =
      nodes_.emplace(key_of(run.state, run.pid, run.flags), static_cast<Id>(nodes_.size()));
  const Id node = entry->second;
  if (!path_.empty()) successors_[path_.back()].push_back(node);
  if (!is_new) {
    has_cycle_ = has_cycle_ || on_path_[node];
    return false;
  }
  const std::size_t cost = 2 * run.state.size() + bookkeeping_per_node;
  stopped = cost > memory_left_ || (node % nodes_between_polls == 0 && Impatience::says_give_up());
  memory_left_ -= cost;
  successors_.emplace_back();
  exits_.push_back(false);
  on_path_.push_back(true);
  path_.push_back(node);
  return true;
}

void AtomicGraph::leave() {
  on_path_[path_.back()] = false;
  path_.pop_back();
}

void AtomicGraph::arrive(Run& /*run*/) {
  if (!path_.empty()) exits_[path_.back()] = true;
}

Id AtomicGraph::node_of(const Run& run) const { return nodes_.at(key_of(run.state, run.pid, run.flags)); }

std::vector<bool> AtomicGraph::ways_out() const {
  std::vector<bool> reaches_exit = exits_;
  mark_predecessors(successors_, reaches_exit);
  return reaches_exit;
}

DistinctExits::DistinctExits(const AtomicGraph& graph, const System& system, const Machine& machine,
                             std::function<void(Run&)> write)
    : graph_(graph),
      system_(system),
      machine_(machine),
      write_(std::move(write)),
      ways_out_(graph.ways_out()),
      entered_(ways_out_.size()) {}

bool DistinctExits::enter(Run& run) {
  const Id node = graph_.node_of(run);
  if (entered_[node]) return false;
  entered_[node] = true;
  if (ways_out_[node]) return true;
  const Place& place = system_.program.steps[machine_.point(run.pid).options.front().step].place;
  run.flags |= edge_flag::error;
  run.error = fmt::format("an atomic sequence loops for ever from {}:{}", place.file, place.line);
  arrive(run);
  return false;
}

void DistinctExits::arrive(Run& run) {
  const bool has_target = (run.flags & edge_flag::no_target) == 0;
  if (has_target) clear_scratch(system_, run.state);
  if (written_.insert(key_of(has_target ? StateView(run.state) : StateView(), 0, run.flags)).second)
    write_(run);
}

}  // namespace trawl::promela
