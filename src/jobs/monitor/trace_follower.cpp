#include "jobs/monitor/trace_follower.hpp"

#include <algorithm>
#include <set>

#include "jobs/log/line.hpp"

namespace trawl {
namespace {

using Graph = iolts::Configurations;

/// Both the graph and the remembered steps may take this much, or what a few of the largest sets need.
constexpr std::size_t least_cache_bytes = std::size_t{4} << 20;
constexpr std::size_t sets_in_cache = 4;
/// Estimates of what containers add to their contents.
constexpr std::size_t bytes_per_entry = 160;

}  // namespace

struct TraceFollower::Node {
  std::string set;  ///< as Configurations::encode() gives it, which outlives the graph
  std::unordered_map<std::string, Whereabouts> steps;
};

TraceFollower::TraceFollower(iolts::System system)
    : system_(std::move(system)), describer_(system_.model->describer()) {
  system_.memory_for_sets = least_cache_bytes;
  start_ = whereabouts_of(graph_.emplace(system_).initial());
}

TraceFollower::~TraceFollower() { forget_steps(); }

/// Steps form cycles, which shared pointers would never free.
void TraceFollower::forget_steps() {
  for (const Whereabouts& node : with_steps_) node->steps.clear();
  with_steps_.clear();
  known_.clear();
  bytes_ = 0;
}

TraceFollower::Whereabouts TraceFollower::whereabouts_of(Set set) {
  std::ranges::sort(set);
  set.erase(std::unique(set.begin(), set.end()), set.end());
  auto node = std::make_shared<Node>();
  graph_->encode(std::move(set), node->set);
  const auto [entry, is_new] = known_.try_emplace(node->set, node);
  if (is_new) bytes_ += node->set.size() + 2 * bytes_per_entry;
  return entry->second;
}

TraceFollower::Set TraceFollower::members(const Whereabouts& at) {
  // Trimming keeps the labels, and a model that counts has no end of those.
  if (graph_->trim()) graph_.emplace(system_);
  std::string_view bytes = at->set;
  return graph_->decode(bytes);
}

TraceFollower::Set TraceFollower::closed(const Set& set) {
  Set all = graph_->closure(set);
  const std::size_t each = bytes_per_entry + (all.empty() ? 0 : graph_->bytes(all.back()).size());
  system_.memory_for_sets = std::max(system_.memory_for_sets, sets_in_cache * all.size() * each);
  return all;
}

bool TraceFollower::leaves_line_open(Graph::Id source, const Graph::Move& move) {
  if (graph_->is_between_events(move.target)) return false;
  const auto lacks_end = [&](std::uint32_t choice) {
    const std::string output = describer_->step(graph_->state(source), choice).output;
    return !output.empty() && !output.ends_with('\n');
  };
  if (move.choice != Graph::no_choice) return lacks_end(move.choice);
  for (const Graph::Move& first : graph_->moves(graph_->id_of(graph_->state(source))))
    for (Graph::Id at = first.target; graph_->is_between_events(at); at = graph_->moves(at).front().target)
      if (at == source) return lacks_end(first.choice);
  return false;
}

TraceFollower::Set TraceFollower::explain(Set from, std::string_view event) {
  Set after;
  // By the length of what is left of the line, the longest first.
  std::map<std::size_t, Set, std::greater<>> open{{event.size(), std::move(from)}};
  for (; !open.empty(); open.erase(open.begin())) {
    const std::string_view rest = event.substr(event.size() - open.begin()->first);
    for (const Graph::Id id : closed(open.begin()->second))
      for (const Graph::Move& move : graph_->moves(id)) {
        if (move.symbol == Graph::silent) continue;
        const iolts::Symbol symbol = graph_->symbol(move.symbol);
        const std::string_view label = logs::without_blanks(symbol.label);
        if (label == rest || (system_.automaton && symbol.display() == rest))
          after.push_back(move.target);
        else if (!system_.automaton && !label.empty() && rest.starts_with(label) &&
                 leaves_line_open(id, move))
          open[rest.size() - std::min(rest.size(), rest.find_first_not_of(" \t\r", label.size()))].push_back(
              move.target);
      }
  }
  return after;
}

TraceFollower::Whereabouts TraceFollower::after(const Whereabouts& from, const std::string& event) {
  if (const auto known = from->steps.find(event); known != from->steps.end()) return known->second;
  if (bytes_ > system_.memory_for_sets) forget_steps();
  Set targets = explain(members(from), event);
  if (from->steps.empty()) with_steps_.push_back(from);
  bytes_ += event.size() + bytes_per_entry;
  return from->steps[event] = targets.empty() ? nullptr : whereabouts_of(std::move(targets));
}

TraceFollower::Whereabouts TraceFollower::either(const Whereabouts& a, const Whereabouts& b) {
  if (!a || !b) return a ? a : b;
  if (bytes_ > system_.memory_for_sets) forget_steps();
  Set both = members(a);
  std::string_view bytes = b->set;
  std::ranges::copy(graph_->decode(bytes), std::back_inserter(both));
  return whereabouts_of(std::move(both));
}

std::vector<std::string> TraceFollower::allowed(const Whereabouts& at) {
  const Set all = closed(members(at));
  std::set<std::string> labels;
  for (const Graph::Step& step : graph_->steps(all, false))
    labels.emplace(logs::without_blanks(graph_->symbol(step.symbol).label));
  return {labels.begin(), labels.end()};
}

bool TraceFollower::may_end(const Whereabouts& at) {
  return std::ranges::any_of(closed(members(at)), [this](Graph::Id id) {
    if (graph_->is_between_events(id)) return false;
    const std::vector<Position> waiting = describer_->positions(graph_->state(id));
    return system_.automaton || waiting.empty() ? graph_->is_end(id)
                                                : std::ranges::all_of(waiting, &Position::may_stop);
  });
}

}  // namespace trawl
