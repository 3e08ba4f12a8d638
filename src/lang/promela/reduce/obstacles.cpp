#include "lang/promela/reduce/obstacles.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lang/promela/ir/inner_cycles.hpp"
#include "lang/promela/reduce/claims.hpp"

namespace trawl::promela {
namespace {

std::string at(const Place& place) { return fmt::format(" at {}:{}", place.file, place.line); }

/// " at FILE:LINE" for the first such step; empty if there is none.
template <class Test>
std::string at_step(const Program& program, const Test& test) {
  const auto step = std::ranges::find_if(program.steps, test);
  return step == program.steps.end() ? "" : at(step->place);
}

std::string at_use(const Program& program, Op op) {
  return at_step(program, [&](const Step& step) {
    bool uses = false;
    for_each_expr(step, [&](const Expr& whole, Use) {
      uses = uses || any_node(whole, [&](const Expr& node) { return node.op == op; });
    });
    return uses;
  });
}

/// Where a process gets another priority than the usual one; empty if none does.
std::string at_priority(const Program& program) {
  for (const Proctype& proctype : program.proctypes)
    if (proctype.priority != 1) return at(proctype.place);
  return at_step(program, [](const Step& step) {
    return step.kind == Step::Kind::set_priority || (step.spawn && step.spawn->priority != 1);
  });
}

/// Why the states that merging skips matter; empty if they do not.
std::string merging_obstacle(const System& system) {
  const Program& program = system.program;
  // While a process can take a local step, `timeout` is false, and whoever waits for it is owed no turn.
  if (system.request.fair && system.has_timeout)
    return "with timeout" + at_use(program, Op::timeout) + ", a local step decides who else can move";
  // A sender's merged steps would come before a cut, and in the full model they cannot.
  if (program.has_rendezvous() && has_repeatable_event(system))
    return "an atomic sequence may give events without end";
  return {};
}

/// Why dead values must stay; empty if they need not.
std::string reason_to_keep_values(const System& system) {
  const Program& program = system.program;
  // Such a path is taken over index by index, and dead values would join the exits of an inner cycle.
  if (system.claim != none && !system.repeatable.empty()) return "an atomic sequence may have a cycle";
  if (!program.has_c()) return {};
  if (system.request.reductions.edition < 2) return "embedded C may read them";
  return steps_on_inner_cycles(program).empty() ? ""
                                                : "an atomic sequence beside embedded C may have a cycle";
}

}  // namespace

std::string order_sensitive_feature(const System& system) {
  const Program& program = system.program;
  const Reductions& reductions = system.request.reductions;
  if (!reductions.merging && !reductions.partial_order) return {};
  if (reductions.edition < 2 && (system.claim != none || program.has_c() || program.has_priorities))
    return "the checkpoint began without them";
  if (system.request.events.fair_labels) return "any step may decide whether a strongly fair one is possible";
  if (system.watches_timeout) return "the property reads timeout";
  if (system.has_inner_accept)
    return "an accept label is inside an atomic or d_step" +
           at_step(program, [&](const Step& step) { return system.passes_accept(step); }) +
           "; put it in front of the block";
  if (program.has_last)
    return "the model uses _last" + at_use(program, Op::last) + "; set a variable instead";
  if (const std::string place = at_priority(program); !place.empty() || program.uses(Op::priority))
    return "the model uses priorities" + place;
  if (program.uses(Op::enabled))
    return "the model uses enabled()" + at_use(program, Op::enabled) + "; test the guard itself instead";
  if (program.uses(Op::pc_value))
    return "the model uses pc_value()" + at_use(program, Op::pc_value) + "; use P@label instead";
  return system.claim == none ? "" : why_claim_counts_steps(system);
}

bool has_repeatable_event(const System& system) {
  return std::ranges::any_of(system.program.steps, [&](const Step& step) {
    return system.may_repeat(step) && system.may_give_event(step);
  });
}

void limit_reductions(System& system, const std::string& order_sensitive) {
  Reductions& reductions = system.request.reductions;
  const auto turn_off = [&](bool& reduction, const char* what, const std::string& why) {
    if (!why.empty() && std::exchange(reduction, false)) system.notes.push_back(what + (", since " + why));
  };
  if (reductions.dead_values)
    turn_off(reductions.dead_values, "dead variables are kept", reason_to_keep_values(system));

  bool has_either = reductions.merging || reductions.partial_order;
  const char* const both_are_off = "statement merging and partial-order reduction are off";
  turn_off(has_either, both_are_off, order_sensitive);
  if (system.claim != none && !system.repeatable.empty())
    turn_off(has_either, both_are_off,
             "beside a never claim, an atomic sequence may have a cycle" +
                 at_step(system.program, [&](const Step& step) { return system.may_repeat(step); }));
  if (!has_either) reductions.merging = reductions.partial_order = false;

  if (system.request.fair && (reductions.edition < 2 || system.has_timeout))
    turn_off(reductions.partial_order, "partial-order reduction is off",
             reductions.edition < 2 ? "the checkpoint began without it"
                                    : "with timeout, fairness depends on every process that can move");
  turn_off(reductions.merging, "statement merging is off", merging_obstacle(system));
}

}  // namespace trawl::promela
