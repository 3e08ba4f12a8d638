#include "lang/promela/run/distinct_ways.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lang/promela/run/events.hpp"
#include "lang/promela/run/inside.hpp"
#include "trawl/stop_token.hpp"

namespace trawl::promela {
namespace {

/// A cycle that prints and never ends its line has events without number, and no place at which to cut it.
constexpr std::uint32_t most_pieces_of_a_line = 64;
constexpr std::size_t bookkeeping_per_entry = 100;
constexpr std::size_t entries_between_polls = 4096;

}  // namespace

DistinctWays::DistinctWays(AtomicGraph& graph, const System& system, const Machine& machine,
                           const Effects& effects, Origin origin)
    : graph_(graph),
      system_(system),
      machine_(machine),
      effects_(effects),
      origin_(origin),
      ways_out_(graph.ways_out()) {
  if (system.counts_endless_runs()) loops_ = graph.loops();
  for (std::size_t i = 0; i < loops_.size(); ++i) loops_by_anchor_.emplace(loops_[i].anchor, i);
}

bool DistinctWays::begin(Pass pass, std::function<void(Run&)> write) {
  pass_ = pass;
  write_ = std::move(write);
  path_ = {{}};
  entered_.clear();
  switch (pass) {
    case Pass::exits:
      return true;
    case Pass::events:
      return !sequences_.empty();
    case Pass::loops:
      return !loops_.empty();
    case Pass::actors:
      break;
  }
  // Under a claim, the edges of its next move follow, so their indices would depend on the request.
  return (system_.request.actors || system_.claim != none) && system_.program.has_rendezvous();
}

DistinctWays::Prefix DistinctWays::extended(const Run& run) {
  Prefix prefix = path_.back();
  const std::span<const Happening> move = effects_.log(run).subspan(prefix.happenings);
  prefix.happenings = run.happenings;
  std::string key = event_key(system_, move);
  if (key.empty()) return prefix;
  const std::size_t cost = key.size() + bookkeeping_per_entry;
  const auto [entry, is_new] =
      sequences_.try_emplace({prefix.events, std::move(key)}, static_cast<Id>(sequences_.size() + 1));
  if (is_new && !graph_.afford(cost)) stopped = true;
  prefix.events = entry->second;
  bool repeats = false;
  for (const Happening& happening : move) {
    if (!gives_event(system_, happening)) continue;
    if (!happening.output.empty()) prefix.is_mid_line = happening.output.back() != '\n';
    repeats = repeats || system_.may_repeat(*happening.step);
  }
  if (repeats) ++prefix.repeatable_events;
  return prefix;
}

bool DistinctWays::enter(Run& run) {
  const Id node = graph_.node_of(run);
  const Prefix prefix = extended(run);
  if (prefix.repeatable_events != 0 && !prefix.is_mid_line && ways_out_[node]) {
    Run cut = run;
    cut.state =
        inside_state(system_.layout, origin_.state,
                     {.pid = static_cast<std::uint8_t>(run.pid), .marks = graph_.marks_of(node)}, run.state);
    offer(cut, prefix.events);
    return false;
  }
  if (!entered_
           .emplace(node, pass_ == Pass::exits ? 0 : prefix.events, pass_ == Pass::actors ? run.actors : 0)
           .second)
    return false;
  if (!ways_out_[node]) {
    const Place& place = system_.program.steps[machine_.point(run.pid).options.front().step].place;
    run.flags |= edge_flag::error;
    run.error = fmt::format("an atomic sequence loops for ever from {}:{}", place.file, place.line);
    offer(run, 0);
    return false;
  }
  // The graph has paid for one entry of each node.
  stopped = stopped || (pass_ != Pass::exits && prefix.repeatable_events > most_pieces_of_a_line) ||
            (entered_.size() > ways_out_.size() && !graph_.afford(bookkeeping_per_entry)) ||
            (entered_.size() % entries_between_polls == 0 && StopToken::stop_requested());
  if (pass_ == Pass::loops) offer_loops(node, prefix, run);
  path_.push_back(prefix);
  return true;
}

void DistinctWays::offer_loops(Id node, const Prefix& prefix, const Run& run) {
  const auto [first, last] = loops_by_anchor_.equal_range(node);
  for (auto entry = first; entry != last; ++entry) {
    const std::uint8_t marks = loops_[entry->second].marks;
    if (!written_loops_.emplace(prefix.events, marks).second) continue;
    if (system_.layout.inside == none) {
      // The analysis of the text saw no cycle here, so a state has no room to say that a run stays in one.
      stopped = true;
      return;
    }
    Run endless = run;
    // An exit reports any assertion that has failed on the way.
    endless.flags &= edge_flag::timeout;
    endless.state = inside_state(system_.layout, origin_.state,
                                 {.loop = static_cast<std::uint32_t>(entry->second + 1),
                                  .pid = static_cast<std::uint8_t>(origin_.pid),
                                  .marks = marks,
                                  .timeout = static_cast<std::uint8_t>(origin_.timeout ? 1 : 0),
                                  .runner = static_cast<std::uint8_t>(run.pid)},
                                 origin_.reached);
    write_(endless);
  }
}

void DistinctWays::arrive(Run& run) {
  const bool has_target = (run.flags & edge_flag::no_target) == 0;
  if (has_target) clear_scratch(system_, run.state);
  offer(run, has_target ? extended(run).events : 0);
}

void DistinctWays::offer(Run& run, Id events) {
  if (pass_ == Pass::loops) return;
  const bool has_target = (run.flags & edge_flag::no_target) == 0;
  const std::string_view target(reinterpret_cast<const char*>(run.state.data()),
                                has_target ? run.state.size() : 0);
  const auto key = [&](Pass pass) {
    return fmt::format("{} {} {} {} {}", static_cast<int>(pass), run.flags, pass == Pass::exits ? 0 : events,
                       pass == Pass::actors && has_target ? run.actors : 0, target);
  };
  if (!written_.insert(key(pass_)).second) return;
  if (pass_ == Pass::exits && system_.observes()) written_.insert(key(Pass::events));
  if (pass_ != Pass::actors && system_.program.has_rendezvous()) written_.insert(key(Pass::actors));
  // Later passes hold their edges back, with all that happened on the way.
  const std::size_t held = pass_ == Pass::exits ? 0 : target.size() + run.happenings * sizeof(Happening);
  if (!graph_.afford(held + target.size() + bookkeeping_per_entry)) stopped = true;
  write_(run);
}

}  // namespace trawl::promela
