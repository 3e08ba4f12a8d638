#include <fmt/core.h>

#include <algorithm>

#include "base/source.hpp"
#include "lang/promela/ir/inner_cycles.hpp"
#include "lang/promela/ir/transitions.hpp"
#include "lang/promela/reduce/passes.hpp"
#include "lang/promela/run/system.hpp"

namespace trawl::promela {
namespace {

/// The scalars of the global that `name` is, or is a part of.
std::vector<Watched> watch(const Program& program, const std::string& name) {
  const std::string base = name.substr(0, name.find_first_of(".["));
  std::vector<Watched> found;
  std::vector<std::string_view> known;
  for (Id id = 0; id < program.variables.size(); ++id) {
    const Var& var = program.variables[id];
    if (var.owner == none) known.push_back(var.name);
    if (var.owner != none || var.name != base) continue;
    for (const Leaf& leaf : leaves(program, var.type, var.name))
      if (leaf.name == name || leaf.name.starts_with(name + '.') || leaf.name.starts_with(name + '['))
        found.push_back({leaf.name, {Op::load, leaf.scalar, static_cast<std::int32_t>(leaf.offset), id}});
  }
  if (found.empty())
    throw InputError(fmt::format("the model has no global variable '{}'", name), spelling_hint(base, known));
  return found;
}

void resolve_names(System& system) {
  Program& program = system.program;
  const Request& request = system.request;
  for (const std::string& name : request.variables) {
    const std::vector<Watched> found = watch(program, name);
    if (found.front().name != name)
      throw InputError(fmt::format("'{}' is an array or a structure", name),
                       fmt::format("name one value, such as '{}'", found.front().name));
    system.variables.push_back(found.front());
  }
  for (const std::string& name : request.events.changes)
    for (Watched& leaf : watch(program, name)) system.changes.push_back(std::move(leaf));

  for (const AtomId atom : request.atoms) program.atoms.push_back(program.all_atoms->at(atom));

  if (request.claim.empty()) return;
  const auto claim = std::ranges::find_if(program.proctypes, [&](const Proctype& proctype) {
    return proctype.kind == Proctype::Kind::claim && proctype.name == request.claim;
  });
  if (claim == program.proctypes.end())
    throw InputError(fmt::format("the model has no never claim '{}'", request.claim));
  system.claim = static_cast<Id>(claim - program.proctypes.begin());
}

/// Empties the steps that cannot run, so that no analysis counts what they read and write.
void drop_unused_code(System& system) {
  Program& program = system.program;
  Graph started_by(program.proctypes.size());
  for (const Step& step : program.steps)
    if (step.spawn && step.target != none) started_by[step.spawn->proctype].push_back(step.proctype);
  std::vector<bool> used(program.proctypes.size());
  for (Id id = 0; id < used.size(); ++id)
    used[id] = program.proctypes[id].instances > 0 || id == system.claim || id == program.trace;
  mark_predecessors(started_by, used);

  for (Id id = 0; id < used.size(); ++id) {
    Proctype& proctype = program.proctypes[id];
    if (!used[id])
      proctype = {.kind = proctype.kind, .name = proctype.name, .unused = true, .start = proctype.start};
  }
  for (Step& step : program.steps)
    if (!used[step.proctype] || (step.target == none && step.kind != Step::Kind::removal))
      step = {.proctype = step.proctype};
  for (Point& point : program.points)
    if (!used[point.proctype]) point.options.clear();
}

void count_claim_as_process(System& system) {
  bool met = false;
  for_each_expr(system.program, [&](Expr& whole, Use) {
    for_each_node(whole, [&](Expr& node) {
      if (node.op != Op::process_count || node.ref != 1) return;
      node = operation(Op::add, {.op = Op::process_count}, constant(1));
      met = true;
    });
  });
  if (met)
    system.notes.emplace_back(
        "as in SPIN, _nr_pr is one higher while a temporal property is checked; a wait for _nr_pr == 1 never "
        "ends, "
        "so the property may hold vacuously");
}

void watch_inner_accept_labels(System& system) {
  const Expr at_accept{.op = Op::any_marked, .value = mark::accept};
  Program& program = system.program;
  const auto atom = std::ranges::find(program.atoms, at_accept);
  system.has_inner_accept = atom != program.atoms.end();
  system.has_inner_accept =
      std::ranges::any_of(program.steps, [&](const Step& step) { return system.passes_accept(step); });
  if (system.has_inner_accept) *atom = operation(Op::logical_or, at_accept, {.op = Op::passed_accept});
}

bool claim_writes_to_model(const System& system) {
  return std::ranges::any_of(system.program.steps, [&](const Step& step) {
    return step.proctype == system.claim && std::ranges::any_of(step.stores, [&](const Store& store) {
             return system.program.variables[store.target.ref].owner == none;
           });
  });
}

bool property_reads_timeout(const System& system) {
  bool reads = false;
  const auto note = [&](const Expr& whole, Use) {
    reads = reads || any_node(whole, [](const Expr& node) { return node.op == Op::timeout; });
  };
  for (const Expr& atom : system.program.atoms) note(atom, Use::read);
  for (const Step& step : system.program.steps)
    if (step.proctype == system.claim) for_each_expr(step, note);
  return reads;
}

/// What makes the order of independent steps matter; empty if nothing does.
std::string order_sensitive_feature(const System& system) {
  const Program& program = system.program;
  if (system.claim != none) return "a never claim may count steps";
  if (system.watches_timeout) return "the property reads timeout";
  if (system.has_inner_accept) return "an accept label is inside an atomic or d_step";
  if (program.has_last) return "the model uses _last";
  if (program.has_priorities) return "the model uses priorities";
  if (program.uses(Op::enabled)) return "the model uses enabled()";
  if (program.uses(Op::pc_value)) return "the model uses pc_value()";
  if (program.has_c()) return "the model has embedded C";
  return {};
}

/// Whether a transition may have to be cut, because it can give events without end.
bool has_repeatable_event(const System& system) {
  return std::ranges::any_of(system.program.steps, [&](const Step& step) {
    return system.may_repeat(step) && system.may_give_event(step);
  });
}

void find_inner_cycles(System& system) {
  if (!system.counts_endless_runs() && !system.observes()) return;
  system.repeatable = steps_on_inner_cycles(system.program);
  if (!system.counts_endless_runs() && !has_repeatable_event(system)) system.repeatable.clear();
}

/// Why the states that merging skips matter; empty if they do not.
std::string merging_obstacle(const System& system) {
  // While a process can take a local step, `timeout` is false, and whoever waits for it is owed no turn.
  if (system.request.fair && system.has_timeout)
    return "with timeout, a local step decides who else can move";
  // A sender's merged steps would come before a cut, and in the full model they cannot.
  if (system.program.has_rendezvous() && has_repeatable_event(system))
    return "an atomic sequence may give events without end";
  return {};
}

void limit_reductions(System& system, const std::string& order_sensitive) {
  Reductions& reductions = system.request.reductions;
  // A claim's path is taken over index by index, and dead values would join the exits of an inner cycle.
  if (system.claim != none && !system.repeatable.empty() && std::exchange(reductions.dead_values, false))
    system.notes.emplace_back("dead variables are kept, since an atomic sequence may have a cycle");
  if (reductions.dead_values && system.program.has_c()) {
    reductions.dead_values = false;
    system.notes.emplace_back("dead variables are kept, since embedded C may read them");
  }
  if (!reductions.merging && !reductions.partial_order) return;
  if (!order_sensitive.empty()) {
    reductions.merging = reductions.partial_order = false;
    system.notes.push_back("statement merging and partial-order reduction are off, since " + order_sensitive);
  } else if (system.request.fair && std::exchange(reductions.partial_order, false)) {
    system.notes.emplace_back(
        "partial-order reduction is off, since fairness depends on every process that can move");
  }
  if (const std::string obstacle = merging_obstacle(system);
      !obstacle.empty() && std::exchange(reductions.merging, false))
    system.notes.push_back("statement merging is off, since " + obstacle);
}

}  // namespace

System prepare(const Program& program, const Request& request) {
  System system{.program = program, .request = request};
  resolve_names(system);
  drop_unused_code(system);
  if (request.temporal) count_claim_as_process(system);
  watch_inner_accept_labels(system);
  if (claim_writes_to_model(system)) system.assertion_flag = edge_flag::violation;
  system.watches_timeout = property_reads_timeout(system);
  system.has_timeout = system.program.uses(Op::timeout);
  const std::string order_sensitive = order_sensitive_feature(system);

  // Embedded C may read and write any variable.
  if (!system.program.has_c()) propagate_constants(system);
  find_inner_cycles(system);
  limit_reductions(system, order_sensitive);
  find_scratch_variables(system);
  if (system.request.reductions.dead_values) forget_dead_values(system);
  if (system.request.reductions.merging) merge_local_steps(system);
  find_loops(system.program);
  lay_out(system);
  return system;
}

}  // namespace trawl::promela
