// Faults, their handlers, and the termination of what they cut short (WS-BPEL 2.0, 12.5 and 12.6).

#include <fmt/core.h>

#include <algorithm>

#include "lang/bpel/rules/rules.hpp"
#include "lang/bpel/run/execution.hpp"

namespace trawl::bpel {
namespace {

bool are_alike(const QualifiedName& a, const QualifiedName& b) {
  return a.local == b.local && (a.space == b.space || a.space.empty() || b.space.empty());
}

/// 0 if the handler does not take the fault. The higher, the better it fits.
int fitness(const System& system, const Process& process, const FaultKind& handler, const Fault& fault) {
  const bool is_named = !handler.name.local.empty();
  if (is_named && !are_alike(handler.name, fault.name)) return 0;
  const Fit fit = handler.variable == nothing || fault.type.empty()
                      ? Fit::none
                      : system.fit_of(process.variables[handler.variable], fault.type);
  if (handler.variable != nothing && fit == Fit::none) return 0;
  return (is_named ? 10 : 1) + static_cast<int>(fit);
}

}  // namespace

/// Ends what runs among these activities. A scope stays until those within it have gone, and then runs its
/// termination handler. One that is already dealing with a fault may finish that.
void Execution::terminate(ActivityId first, ActivityId end) {
  for (ActivityId next = first; own_.active.lower_bound(next) != own_.active.lower_bound(end);) {
    const auto found = own_.active.lower_bound(next);
    const ActivityId id = found->first;
    Running& state = found->second;
    next = id + 1;
    if (at(id).kind == Kind::scope && has_begun(id)) {
      state.next = Running::cut_short;
      if (state.phase == Phase::inside || state.phase == Phase::closing)
        state.phase = Phase::stopping;
      else if (state.phase == Phase::compensating)
        state.phase = Phase::failing;
      else
        next = at(id).end;
      continue;
    }
    const Running ended = std::move(own_.active.extract(found).mapped());
    if (ended.phase == Phase::awaiting) forget_caller(id);
    if (at(id).kind == Kind::compensate && ended.phase == Phase::inside)
      terminate(ended.operand, at(ended.operand).end);
  }
}

void Execution::run_termination_handler(ActivityId scope) {
  Running& state = running(scope);
  state.phase = Phase::terminating;
  skip(scope + 1);
  if (at(scope).termination == nothing)
    return compensate(at(scope).children[1], std::exchange(state.installed, {}));
  start(at(scope).termination);
}

void Execution::raise(ActivityId from, Fault fault, ActivityId origin) {
  if (origin == nothing) origin = from;
  effects_.detail = "fault " + fault.name.local;
  const ActivityId scope = process_.scope_around(from);
  if (scope == nothing) return end(origin, fault);
  Running& state = running(scope);
  const bool is_caught_here = state.phase == Phase::inside || state.phase == Phase::closing;
  if (at(scope).exits_on_standard_fault && is_standard_fault(fault.name) && fault.name.local != "joinFailure")
    return end(origin, fault);
  state.phase = is_caught_here ? Phase::cutting_short : Phase::failing;
  state.held = std::move(fault);
  state.operand = origin;
  terminate(scope + 1, at(scope).end);
}

void Execution::handle(ActivityId scope) {
  Running& state = running(scope);
  const FaultKind* best = nullptr;
  int best_fitness = 0;
  for (const FaultKind& handler : at(scope).faults) {
    const int own = fitness(system_, process_, handler, state.held);
    if (own > best_fitness) best = &handler;
    best_fitness = std::max(best_fitness, own);
  }
  for (const ActivityId child : at(scope).children)
    if (best == nullptr || child != best->handler) skip(child);
  if (best == nullptr) {
    state.phase = Phase::rethrowing;
    return compensate(at(scope).children[1], std::exchange(state.installed, {}));
  }
  state.phase = Phase::handling;
  state.operand = 0;
  if (best->variable != nothing) {
    const Value& data = state.held.data;
    const bool takes_part = !process_.variables[best->variable].is_message && data.size() == 1;
    own_.values[best->variable] = takes_part ? Value{{"", data.begin()->second}} : data;
  }
  start(best->handler);
}

void Execution::after_fault_handler(ActivityId scope) {
  if (running(scope).next == Running::cut_short) return discard(scope);
  if (scope != 0 && !orphans_of(scope).empty()) {
    own_.active[scope] = {.phase = Phase::failing, .operand = scope, .held = standard_fault("missingReply")};
    return;
  }
  take_variables(scope);
  own_.active[scope] = {Phase::finished, Running::after_fault};
}

/// The fault goes on to where the scope stands, or to what was compensating it. That of a scope which was cut
/// short goes nowhere.
void Execution::pass_fault_on(ActivityId scope) {
  Running state = std::move(running(scope));
  if (scope == 0) return end(state.operand, state.held);
  // The requests that this fault is about must not cause it again further out.
  if (state.held.name == standard_fault("missingReply").name)
    for (const std::string& key : orphans_of(scope))
      answer(own_.requests.extract(key).mapped(), state.held, {});
  discard(scope);
  if (state.next == Running::cut_short) return;
  const auto invoker = std::ranges::find_if(own_.active, [&](const auto& one) {
    return at(one.first).kind == Kind::compensate && one.second.phase == Phase::inside &&
           one.second.operand == scope;
  });
  raise(invoker != own_.active.end() ? invoker->first : scope, std::move(state.held), state.operand);
}

void Execution::end(ActivityId origin, std::optional<Fault> fault) {
  if (!fault && !own_.requests.empty()) fault = standard_fault("missingReply");
  if (fault) {
    effects_.uncaught = {
        at(origin).place,
        fmt::format("the fault {}{} leaves {}", fault->name.local,
                    effects_.cause.empty() ? "" : " (" + effects_.cause + ')', system_.name_of(slot_))};
    for (const auto& [request, caller] : own_.requests) answer(caller, *fault, {});
  }
  for (const auto& [id, state] : own_.active) {
    if (state.phase == Phase::awaiting) forget_caller(id);
    if (at(id).kind == Kind::scope) take_variables(id);
  }
  own_.active.clear();
  own_.links.clear();
  own_.requests.clear();
  own_.status = Instance::Status::ended;
}

}  // namespace trawl::bpel
