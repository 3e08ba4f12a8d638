#include "jobs/check/vacuity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "logic/evaluate.hpp"

namespace trawl {

VacuityWatch::VacuityWatch(const TemporalGoal& goal, Claim& claim) : place_(goal.place) {
  logic::Automaton& automaton = claim.automaton;
  holds_of_any_model_ = automaton.states[0].empty();
  if (!goal.formula || !goal.is_written) return;
  logic::Condition fatal = logic::no_letter;
  for (const auto& [target, label] : automaton.states[0]) {
    if (target == automaton.sink) fatal = label.guard;
  }
  const auto watch = [&](const logic::Formula& formula, bool is_premise) {
    const logic::Condition letters = claim.watched.emplace_back(condition_of(formula, automaton));
    logic::Conditions& conditions = automaton.conditions;
    watched_.push_back({formula, is_premise, conditions.implies(conditions.negation(letters), fatal),
                        conditions.implies(letters, fatal)});
  };
  for (const logic::Formula& premise : premises_of(*goal.formula)) watch(premise, true);
  for (const AtomId id : atoms_of(*goal.formula)) watch(logic::atom(id), false);
}

std::vector<Diagnostic> VacuityWatch::warnings(const std::string& name, const Sightings& seen,
                                               const Specification& specification) const {
  if (holds_of_any_model_)
    return {{place_, fmt::format("{} holds of any model, so it checks nothing", name)}};
  std::vector<Diagnostic> found;
  std::set<AtomId> explained;
  for (std::size_t i = 0; i < watched_.size(); ++i) {
    const Watched& watched = watched_[i];
    const std::string text = text_of(watched.formula, specification);
    if (watched.is_premise) {
      if (seen.ever_true[i]) continue;
      for (const AtomId id : atoms_of(watched.formula)) explained.insert(id);
      found.push_back({.place = place_,
                       .message = fmt::format("{} holds, but its premise `{}` is never true{}", name, text,
                                              seen.whole_system ? "" : " where the formula looks at it"),
                       .hint = seen.whole_system
                                   ? ""
                                   : "a formula without [] in front speaks of the initial state only"});
      continue;
    }
    const bool constant = seen.whole_system && seen.ever_true[i] != seen.ever_false[i];
    if (!constant || explained.contains(watched.formula.atom)) continue;
    if (seen.ever_true[i] ? watched.demanded_true : watched.demanded_false) continue;
    found.push_back({place_, fmt::format("{} holds, but `{}` never changes: it is {} in every state", name,
                                         text, seen.ever_true[i] ? "true" : "false")});
  }
  return found;
}

}  // namespace trawl
