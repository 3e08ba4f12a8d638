#include "lang/promela/symmetry/removal.hpp"

#include <algorithm>
#include <set>

#include "lang/promela/symmetry/addresses.hpp"

namespace trawl::promela::symmetry {
namespace {

/// Whether the value may differ between two numbers of processes from `least` to `most`.
bool tells_counts_apart(const Expr& expr, std::int32_t least, std::int32_t most) {
  if (expr.op >= Op::equal && expr.op <= Op::greater_equal && expr.operands[1].is_constant()) {
    if (const Shifted left = as_shifted(expr.operands[0]); left.base->op == Op::process_count) {
      std::set<std::int32_t> results;
      for (std::int32_t count = least; count <= most; ++count)
        results.insert(
            compute(expr.op, static_cast<std::int32_t>(count + left.offset), expr.operands[1].value));
      return results.size() > 1;
    }
  }
  return expr.op == Op::process_count || std::ranges::any_of(expr.operands, [&](const Expr& operand) {
           return tells_counts_apart(operand, least, most);
         });
}

/// Whether a finished process of this proctype differs from none at all.
bool leaves_a_trace(const Program& program, Id id) {
  const Proctype& proctype = program.proctypes[id];
  const Point& end = program.points[proctype.end];
  bool is_watched = false;
  for_each_expr(program, [&](const Expr& whole, Use) {
    is_watched = is_watched || any_node(whole, [&](const Expr& node) {
                   return (node.op == Op::remote_load && program.variables[node.ref].owner == id) ||
                          (node.op == Op::at_label && program.labels[node.ref] == proctype.end);
                 });
  });
  return is_watched || !proctype.channels.empty() || !proctype.provided.is_true() ||
         end.options.size() != 1 || (end.marks & (mark::accept | mark::progress)) != 0;
}

/// One that waits at `end: false` has a closing brace that it never reaches.
bool can_finish(const Program& program, const Proctype& proctype) {
  const auto leads_to_end = [&](const Step& step) {
    return step.target == proctype.end && step.kind != Step::Kind::removal &&
           !(step.kind == Step::Kind::condition && step.guard.is_constant() && step.guard.value == 0);
  };
  return proctype.end != none &&
         (proctype.start == proctype.end || std::ranges::any_of(program.steps, leads_to_end));
}

}  // namespace

std::uint32_t fewest_processes(const Program& program, const Roster& roster) {
  auto count = static_cast<std::uint32_t>(roster.processes.size());
  while (count > 0 && can_finish(program, program.proctypes[roster.processes[count - 1].proctype])) --count;
  return count;
}

std::optional<Obstacle> why_removal_matters(const System& system, const Roster& roster, std::uint32_t first) {
  const Program& program = system.program;
  const Reductions& allowed = system.request.reductions;
  const bool counts_steps = !(allowed.merging || allowed.partial_order) || system.claim != none ||
                            system.watches_timeout || system.has_inner_accept;
  std::set<Id> removed;
  for (const Roster::Process& process : std::span(roster.processes).subspan(first))
    removed.insert(process.proctype);
  for (const Id id : removed) {
    const Place* const place = &program.steps[program.proctypes[id].removal].place;
    // Where removal is part of the transition that allows it, there is no step to count.
    if (counts_steps && !program.points[program.proctypes[id].end].vanishes)
      return Obstacle{place, obstacle::counted_removal};
    if (leaves_a_trace(program, id)) return Obstacle{place, obstacle::seen_removal};
  }

  std::optional<Obstacle> found;
  const auto look_at = [&](const Expr& whole, const Place* place) {
    if (!found && tells_counts_apart(whole, static_cast<std::int32_t>(first),
                                     static_cast<std::int32_t>(roster.processes.size())))
      found = Obstacle{place, obstacle::counts_processes};
  };
  for (const Expr& atom : program.atoms) look_at(atom, nullptr);
  for (const Proctype& proctype : program.proctypes) look_at(proctype.provided, &proctype.place);
  for (Id id = 0; id < program.steps.size(); ++id)
    if (const Step& step = program.steps[id]; roster.settled_steps[id])
      for_each_expr(step, [&](const Expr& whole, Use) { look_at(whole, &step.place); });
  return found;
}

}  // namespace trawl::promela::symmetry
