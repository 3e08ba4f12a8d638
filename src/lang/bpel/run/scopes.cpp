// The life of a scope: its start and end, its event handlers, and compensation (WS-BPEL 2.0, chapter 12).

#include <algorithm>

#include "lang/bpel/run/execution.hpp"

namespace trawl::bpel {
namespace {

constexpr std::size_t most_installed = 1'000, most_orphans = 100;

}  // namespace

bool Execution::has_begun(ActivityId scope) const {
  const auto found = own_.active.find(scope);
  constexpr std::array outside{Phase::joining, Phase::entering, Phase::ready, Phase::finished,
                               Phase::leaving};
  return found != own_.active.end() && std::ranges::count(outside, found->second.phase) == 0;
}

bool Execution::is_empty_within(ActivityId id) const {
  return own_.active.upper_bound(id) == own_.active.lower_bound(at(id).end);
}

/// Isolated scopes that share a variable run one after the other. One that waits for a link from the other
/// has to be the second.
bool Execution::is_locked_out(ActivityId scope, ActivityId from) const {
  return std::ranges::any_of(at(scope).rivals, [&](ActivityId rival) {
    const auto is_awaited = [&](const Link& link) {
      return link.isolated_source == rival && process_.contains(scope, link.target) &&
             !own_.links.contains(static_cast<LinkId>(&link - process_.links.data()));
    };
    return (has_begun(rival) && !process_.contains(rival, from)) ||
           (from == scope && std::ranges::any_of(process_.links, is_awaited));
  });
}

void Execution::open_scope(ActivityId id) {
  try {
    store_.assign(id, at(id).copies);
  } catch (const Fault& fault) {
    if (effects_.cause.empty()) effects_.cause = fault.name.local;
    throw standard_fault("scopeInitializationFailure");
  }
  descend(id, id + 1);
  for (const ActivityId handler : at(id).events) start(handler);
}

std::optional<Running> Execution::stop_listening(ActivityId first_lane) {
  for (ActivityId lane = first_lane;
       lane < at(at(first_lane).parent).end && at(lane).first_lane == first_lane; lane = at(lane).end)
    if (const auto found = own_.active.find(lane);
        found != own_.active.end() && found->second.phase != Phase::inside)
      return std::move(own_.active.extract(found).mapped());
  return {};
}

/// A handler waits for its next event in the first lane that is free.
void Execution::listen(ActivityId first_lane, Running state) {
  ActivityId lane = first_lane;
  while (own_.active.contains(lane)) lane = at(lane).end;
  own_.active[lane] = std::move(state);
}

Values Execution::take_variables(ActivityId scope) {
  const auto first = own_.values.lower_bound(at(scope).first_variable);
  const auto last = own_.values.lower_bound(at(scope).end_variable);
  Values taken(first, last);
  // Properties may still test the variables of a process that has ended.
  if (scope != 0) own_.values.erase(first, last);
  return taken;
}

/// The keys of the requests that it should have answered.
std::vector<std::string> Execution::orphans_of(ActivityId scope) const {
  std::vector<std::string> keys;
  for (const auto& [key, caller] : own_.requests)
    if (key.ends_with(scope_suffix(scope))) keys.push_back(key);
  return keys;
}

/// It ends without completing. No reply can reach its open requests now, so they count against the scope
/// around.
void Execution::discard(ActivityId scope) {
  for (const std::string& key : orphans_of(scope)) {
    auto request = own_.requests.extract(key);
    if (own_.requests.size() > most_orphans) throw Outgrown();
    request.key() = scope_suffix(process_.scope_around(scope));
    do request.key().insert(0, "?");
    while (own_.requests.contains(request.key()));
    own_.requests.insert(std::move(request));
  }
  take_variables(scope);
  skip(scope);
  own_.active.erase(scope);
}

void Execution::after_child_of_scope(ActivityId id) {
  Running& state = running(id);
  switch (state.phase) {
    case Phase::inside:
      state.phase = Phase::closing;
      for (const ActivityId handler : at(id).events) stop_listening(handler);
      return;
    case Phase::rethrowing:
      state.phase = Phase::failing;
      return;
    case Phase::terminating:
      return discard(id);
    case Phase::compensating:
      take_variables(id);
      running(state.operand).phase = Phase::choosing;
      own_.active.erase(id);
      return;
    case Phase::handling:
      return after_fault_handler(id);
    default:
      return;
  }
}

void Execution::complete_scope(ActivityId id) {
  if (!orphans_of(id).empty()) return raise(id + 1, standard_fault("missingReply"));
  for (const FaultKind& unused : at(id).faults) skip(unused.handler);
  if (at(id).termination != nothing) skip(at(id).termination);
  Installed done{id, false, take_variables(id), std::move(running(id).installed)};
  // A scope in a handler cannot be compensated. One with nothing to undo leaves no trace either, so that a
  // loop around it stays finite.
  const auto outer = own_.active.find(process_.scope_around(id));
  if (outer != own_.active.end() &&
      (outer->second.phase == Phase::inside || outer->second.phase == Phase::closing) &&
      (at(id).compensation != nothing || !done.children.empty())) {
    if (outer->second.installed.size() == most_installed) throw Outgrown();
    outer->second.installed.push_back(std::move(done));
  }
  finish(id);
}

void Execution::compensate(ActivityId id, std::vector<Installed> scopes) {
  own_.active[id] = {.phase = Phase::choosing, .installed = std::move(scopes)};
}

void Execution::compensate_next(ActivityId id) {
  Running& state = running(id);
  if (state.installed.empty()) return finish(id);
  Installed next = std::move(state.installed.back());
  state.installed.pop_back();
  state.phase = Phase::inside;
  state.operand = next.scope;
  own_.values.merge(next.snapshot);
  Running& scope = own_.active[next.scope] = {Phase::compensating, id};
  const ActivityId handler = at(next.scope).compensation;
  if (handler == nothing || next.was_cut_short)
    return compensate(at(next.scope).children[1], std::move(next.children));
  scope.installed = std::move(next.children);
  start(handler);
}

}  // namespace trawl::bpel
