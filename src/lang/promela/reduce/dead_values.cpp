// States that differ only in values that nothing will use have the same future, so those values are made
// zero. A variable that never flows into a decision is dropped, as in slicing (Weiser 1981), and a local is
// cleared where it stops being live (Bozga, Fernandez and Ghirvu 1999).
#include <algorithm>

#include "lang/promela/ir/transitions.hpp"
#include "lang/promela/reduce/passes.hpp"

namespace trawl::promela {
namespace {

/// Liveness takes a bit per point and variable of a proctype.
constexpr std::size_t largest_liveness_problem = std::size_t{1} << 26;

/// A loop inside a transition is an error once it repeats a state. Without its counter it would do so sooner
/// than the full model, in which the error must be shown.
void need_counters_of_inner_loops(const Program& program, std::vector<bool>& needed) {
  const Graph graph = continuations(program);
  std::vector<bool> looping = cycle_breakers(graph);
  mark_predecessors(graph, looping);
  for (Id id = 0; id < program.steps.size(); ++id) {
    if (!looping[id]) continue;
    for (const Store& store : program.steps[id].stores)
      for_each_node(store.value, [&](const Expr& node) {
        if (node.reads_variable() && node.ref == store.target.ref) needed[node.ref] = true;
      });
  }
}

/// A variable is needed if it decides something, can cause an error, is watched, or flows into one that is
/// needed.
std::vector<bool> needed_variables(const System& system) {
  const Program& program = system.program;
  std::vector<bool> needed(program.variables.size());
  Graph flows_into(program.variables.size());
  Id target = none;
  for_each_expr(program, [&](const Expr& whole, Use use) {
    if (use == Use::written) target = whole.ref;
    const bool matters = use == Use::read || use == Use::written || can_fail(whole) ||
                         (use == Use::printed && system.request.events.prints);
    for_each_node(whole, [&](const Expr& node) {
      if (!node.reads_variable() || (use == Use::written && &node == &whole)) return;
      if (matters) needed[node.ref] = true;
      if (use == Use::assigned) flows_into[node.ref].push_back(target);
    });
  });
  for (Id id = 0; id < needed.size(); ++id) needed[id] = needed[id] || program.variables[id].named_in_c;
  need_counters_of_inner_loops(program, needed);
  for (const Watched& watched : system.variables) needed[watched.load.ref] = true;
  for (const Watched& watched : system.changes) needed[watched.load.ref] = true;
  mark_predecessors(flows_into, needed);
  return needed;
}

void drop_unneeded_variables(System& system, const std::vector<bool>& needed) {
  Program& program = system.program;
  for (Id id = 0; id < needed.size(); ++id)
    program.variables[id].elided = program.variables[id].elided || !needed[id];
  Id target = none;
  for_each_expr(program, [&](Expr& whole, Use use) {
    if (use == Use::written) target = whole.ref;
    const bool unused =
        use == Use::assigned ? !needed[target] : use == Use::printed && !system.request.events.prints;
    if (unused && !can_fail(whole)) whole = constant(0);
  });
}

void add_resets(std::vector<Slot>& resets, const std::vector<Slot>& more) {
  for (const Slot& slot : more) {
    const auto same = [&](const Slot& known) {
      return known.variable == slot.variable && known.offset == slot.offset;
    };
    if (std::ranges::none_of(resets, same)) resets.push_back(slot);
  }
}

}  // namespace

DeadValues forget_dead_values(System& system) {
  Program& program = system.program;
  DeadValues dead{needed_variables(system)};
  drop_unneeded_variables(system, dead.needed);
  dead.needs_last = program.has_last && program.uses(Op::last);

  std::vector<Liveness::Question> questions(program.proctypes.size(),
                                            {.follows = [](const Step&) { return true; }});
  for (Id id = 0; id < program.variables.size(); ++id)
    if (const Var& var = program.variables[id]; var.owner != none && !var.elided && !var.named_in_c)
      questions[var.owner].variables.push_back(id);
  for (Id id = 0; id < program.points.size(); ++id)
    questions[program.points[id].proctype].points.push_back(id);
  for_each_expr(std::as_const(program), [&](const Expr& whole, Use) {
    for_each_node(whole, [&](const Expr& node) {
      if (node.op == Op::remote_load)
        questions[program.variables[node.ref].owner].always_read.push_back(&node);
    });
  });

  for (Id id = 0; id < program.proctypes.size(); ++id) {
    Proctype& proctype = program.proctypes[id];
    Liveness::Question& question = questions[id];
    question.always_read.push_back(&proctype.provided);
    question.all_live = question.points.size() * question.variables.size() > largest_liveness_problem;
    const Liveness& liveness = dead.locals.emplace_back(program, question);
    if (question.all_live) continue;
    for (const Id point : question.points)
      for (const Option& option : program.points[point].options)
        if (Step& step = program.steps[option.step]; step.target != none)
          add_resets(step.resets, liveness.left_dead(point, step));
    if (proctype.kind == Proctype::Kind::process) proctype.resets = liveness.dead_at(proctype.start);
  }
  return dead;
}

}  // namespace trawl::promela
