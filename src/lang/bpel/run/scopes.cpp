// Faults, their handlers, and compensation.

#include <fmt/core.h>

#include <algorithm>

#include "lang/bpel/run/execution.hpp"

namespace trawl::bpel {
namespace {

constexpr std::size_t most_installed = 1'000;

bool are_alike(const QualifiedName& a, const QualifiedName& b) {
  return a.local == b.local && (a.space == b.space || a.space.empty() || b.space.empty());
}

/// 0 if the handler does not take the fault. The higher, the better it fits (WS-BPEL 2.0, 12.5).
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

Values Execution::take_variables(ActivityId scope) {
  const auto first = own_.values.lower_bound(at(scope).first_variable);
  const auto last = own_.values.lower_bound(at(scope).end_variable);
  Values taken(first, last);
  // Properties may still test the variables of a process that has ended.
  if (scope != 0) own_.values.erase(first, last);
  return taken;
}

/// The nearest scope around it, unless it stands in a handler of that one.
Running* Execution::enclosing_body(ActivityId id) {
  do id = at(id).parent;
  while (id != nothing && at(id).kind != Kind::scope);
  const auto found = own_.active.find(id);
  return found != own_.active.end() && found->second.phase == Phase::inside ? &found->second : nullptr;
}

void Execution::after_child_of_scope(ActivityId id) {
  Running& state = running(id);
  switch (state.phase) {
    case Phase::cutting_short:
      return handle(id);
    case Phase::rethrowing:
      return raise(id, state.held);
    case Phase::compensating:
      take_variables(id);
      running(state.operand).phase = Phase::choosing;
      own_.active.erase(id);
      return;
    case Phase::handling:
      take_variables(id);
      return finish(id);
    default:
      break;
  }
  if (id == 0 && !own_.requests.empty()) return raise(id + 1, standard_fault("missingReply"));
  for (const FaultKind& unused : at(id).faults) skip(unused.handler);
  Installed done{id, false, take_variables(id), std::move(state.installed)};
  Running* const outer = enclosing_body(id);
  // A scope with nothing to undo leaves no trace, so that a loop around it stays finite.
  if (outer != nullptr && (at(id).compensation != nothing || !done.children.empty())) {
    if (outer->installed.size() == most_installed) throw Outgrown();
    outer->installed.push_back(std::move(done));
  }
  finish(id);
}

/// Ends the activity and all within it. Returns the scopes that it cuts short, which compensate their
/// children.
std::vector<Installed> Execution::stop(ActivityId id) {
  std::vector<Installed> cut;
  for (;;) {
    auto last = own_.active.lower_bound(at(id).end);
    if (last == own_.active.begin() || (--last)->first < id) break;
    const ActivityId inner = last->first;
    Running state = std::move(last->second);
    own_.active.erase(last);
    if (state.phase == Phase::awaiting) forget_caller(inner);
    if (at(inner).kind == Kind::compensate && state.phase == Phase::inside) stop(state.operand);
    if (at(inner).kind != Kind::scope) continue;
    Installed rest{inner, true, take_variables(inner), std::move(state.installed)};
    if (state.phase != Phase::inside || rest.children.empty()) continue;
    Running* const outer = enclosing_body(inner);
    (outer != nullptr ? outer->installed : cut).push_back(std::move(rest));
  }
  skip(id);
  return cut;
}

void Execution::raise(ActivityId origin, Fault fault) {
  effects_.detail = "fault " + fault.name.local;
  for (ActivityId inner = origin; at(inner).parent != nothing;) {
    const ActivityId id = inner = at(inner).parent;
    if (at(id).kind != Kind::scope) continue;
    Running& state = running(id);
    if (state.phase == Phase::compensating) inner = state.operand;
    if (state.phase == Phase::cutting_short) {
      stop(at(id).children[1]);
      return handle(id);
    }
    if (state.phase != Phase::inside) continue;
    if (at(id).exits_on_standard_fault && fault.name.space == standard_space &&
        fault.name.local != "joinFailure")
      break;
    state.phase = Phase::cutting_short;
    state.held = std::move(fault);
    state.operand = origin;
    return compensate(at(id).children[1], stop(id + 1));
  }
  // A scope that only passed the fault on is no help in finding its cause.
  while (at(origin).kind == Kind::scope && own_.active.contains(origin) &&
         running(origin).phase == Phase::rethrowing)
    origin = running(origin).operand;
  end(origin, fault);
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
  for (const FaultKind& handler : at(scope).faults)
    if (&handler != best) skip(handler.handler);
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

void Execution::end(ActivityId origin, std::optional<Fault> fault) {
  if (!fault && !own_.requests.empty()) fault = standard_fault("missingReply");
  if (fault) {
    effects_.uncaught = {
        at(origin).place,
        fmt::format("the fault {}{} leaves {}", fault->name.local,
                    effects_.cause.empty() ? "" : " (" + effects_.cause + ')', system_.name_of(slot_))};
    for (const auto& [request, caller] : own_.requests) answer(caller, *fault, {});
  }
  stop(0);
  own_.requests.clear();
  own_.status = Instance::Status::ended;
}

}  // namespace trawl::bpel
