// SPIN leaves `hidden` variables out of the state on the user's word. Here that takes a proof: the variable
// is live (liveness.hpp) at no point where a process can rest, so no transition reads what another has
// written.
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "lang/promela/ir/transitions.hpp"
#include "lang/promela/reduce/passes.hpp"

namespace trawl::promela {

void find_scratch_variables(System& system) {
  Program& program = system.program;
  Liveness::Question question{.follows = [](const Step& step) { return step.then != Step::Then::anyone; }};
  for (Id id = 0; id < program.variables.size(); ++id)
    if (program.variables[id].hidden && !program.variables[id].elided) question.variables.push_back(id);
  if (question.variables.empty()) return;

  question.points.resize(program.points.size());
  std::iota(question.points.begin(), question.points.end(), 0);
  for (const Expr& atom : program.atoms) question.always_read.push_back(&atom);
  for (const Watched& watched : system.variables) question.always_read.push_back(&watched.load);
  for (const Watched& watched : system.changes) question.always_read.push_back(&watched.load);
  for (const Proctype& proctype : program.proctypes) {
    question.always_read.push_back(&proctype.provided);
    for (const Store& initialiser : proctype.initialisers) question.always_read.push_back(&initialiser.value);
  }
  const Liveness liveness(program, question);

  std::vector<bool> carries_over(program.variables.size());
  const std::vector<bool> resting = resting_points(program);
  for (const Id point : question.points)
    if (resting[point])
      for (const Slot& slot : liveness.live_at(point)) carries_over[slot.variable] = true;

  for (const Id id : question.variables) {
    Var& var = program.variables[id];
    const auto names_it = [&](const CSnippet& snippet) {
      return (snippet.code + ' ' + snippet.precondition).find(var.name) != std::string::npos;
    };
    const bool named_in_c = std::ranges::any_of(program.c_snippets, names_it) ||
                            std::ranges::any_of(program.c_declarations, names_it);
    var.scratch = !carries_over[id] && !named_in_c;
    if (!var.scratch)
      system.notes.push_back(
          fmt::format("the hidden variable '{}' ({}:{}) stays in the state, since a later step may read it; "
                      "SPIN leaves it out",
                      var.name, var.place.file, var.place.line));
  }
}

}  // namespace trawl::promela
