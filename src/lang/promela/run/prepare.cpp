#include <fmt/core.h>

#include <algorithm>

#include "base/source.hpp"
#include "lang/promela/ir/inner_cycles.hpp"
#include "lang/promela/ir/transitions.hpp"
#include "lang/promela/reduce/c_access.hpp"
#include "lang/promela/reduce/channel_flow.hpp"
#include "lang/promela/reduce/obstacles.hpp"
#include "lang/promela/reduce/passes.hpp"
#include "lang/promela/reduce/removal.hpp"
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
  if (!system.request.events.fair_labels)
    for (Step& step : program.steps) step.fair_labels.clear();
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

void find_inner_cycles(System& system) {
  if (!system.counts_endless_runs() && !system.observes()) return;
  system.repeatable = steps_on_inner_cycles(system.program);
  if (!system.counts_endless_runs() && !has_repeatable_event(system)) system.repeatable.clear();
}

}  // namespace

System prepare(const Program& program, const Request& request) {
  System system{.program = program, .request = request};
  // A claim's edges are never an Expansion::partial.
  if (!request.claim.empty()) system.request.cycles = true;
  resolve_names(system);
  drop_unused_code(system);
  if (request.temporal) count_claim_as_process(system);
  watch_inner_accept_labels(system);
  if (claim_writes_to_model(system)) system.assertion_flag = edge_flag::violation;
  system.watches_timeout = property_reads_timeout(system);
  system.has_timeout = system.program.uses(Op::timeout);
  const bool is_first_edition = request.reductions.edition < 2;
  // A property that this search does not check may be all that mentions `_last`.
  if (request.reductions.dead_values && !is_first_edition && system.program.has_last)
    system.program.has_last = system.program.uses(Op::last);
  if (system.program.has_c()) find_names_in_c(system.program);
  system.channel_escape = is_first_edition ? Place() : where_channels_escape(system);
  const std::string order_sensitive = order_sensitive_feature(system);

  if (!system.program.has_c() || !is_first_edition) propagate_constants(system);
  find_inner_cycles(system);
  limit_reductions(system, order_sensitive);
  find_scratch_variables(system);
  if (system.request.reductions.dead_values) forget_dead_values(system);
  if (system.request.reductions.merging) merge_local_steps(system);
  if (system.request.reductions.merging && !is_first_edition) remove_promptly(system);
  find_loops(system.program);
  lay_out(system);
  return system;
}

}  // namespace trawl::promela
