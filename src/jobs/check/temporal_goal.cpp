// From the user's selection to what each check means.

#include "jobs/check/temporal_goal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "base/files.hpp"
#include "base/source.hpp"
#include "logic/evaluate.hpp"
#include "logic/hoa.hpp"
#include "logic/limits.hpp"
#include "logic/stuttering.hpp"

namespace trawl {
namespace {

using logic::Op;

std::string proposition_name(const std::string& claim, std::size_t index) {
  return fmt::format("{}:{}", claim, index);
}

/// In front of a question's name, it names the atom.
constexpr std::string_view reach_prefix = "@reach ";

/// Reads `NAME: TEXT`, or a text alone. `P:x` is Promela for a variable of P, so there a name needs its
/// blank.
OutsideText named_text(OutsideText::Kind kind, const std::string& given, std::string usual_name,
                       const std::string& option) {
  const auto is_of_name = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
  };
  const auto start = std::ranges::find_if(given, [](char letter) { return letter != ' '; });
  const auto end = std::find_if_not(start, given.end(), is_of_name);
  const auto colon = std::find_if(end, given.end(), [](char letter) { return letter != ' '; });
  const std::string origin = '<' + option + '>';
  if (start == end || colon == given.end() || *colon != ':' ||
      (colon + 1 != given.end() && is_of_name(colon[1])))
    return {kind, std::move(usual_name), given, origin};
  const std::string name(start, end);
  for (const char* const taken : {"safety", "assertions", "deadlock", "errors", "acceptance", "questions"})
    if (name == taken)
      throw InputError(fmt::format("{}: '{}' is the name of a built-in check", option, name),
                       "choose another name");
  return {kind, name,
          std::string(std::find_if(colon + 1, given.end(), [](char letter) { return letter != ' '; }),
                      given.end()),
          origin};
}

/// The runs that lead to such a state are those that violate `[] !condition`.
TemporalGoal goal_of_reach(const std::string& name, const LoadedModel& model) {
  const std::string atom_name = std::string(reach_prefix) + name;
  const std::vector<OutsideText>& texts = model.sources.options.outside;
  const auto text = std::ranges::find(texts, atom_name, &OutsideText::name);
  const std::optional<AtomId> atom = model.specification->named_atom(atom_name);
  if (text == texts.end() || !atom) throw InputError(fmt::format("the model has no question '{}'", name));
  return {.text = text->text,
          .place = {text->origin},
          .formula = apply(Op::always, apply(Op::negation, logic::atom(*atom))),
          .temporal = false,
          .is_written = false};
}

void add_claim_file(const std::string& path, const std::string& name, std::vector<OutsideText>& texts) {
  const std::string text = read_text_file(path);
  if (!logic::looks_like_hoa(text)) {
    texts.push_back({OutsideText::Kind::claim, name, text, path});
    return;
  }
  texts.push_back({OutsideText::Kind::automaton, name, text, path});
  std::size_t index = 0;
  for (const auto& [condition, line] : logic::read_hoa(text, path).propositions) {
    texts.push_back({OutsideText::Kind::condition, proposition_name(name, index++), condition, path, line});
  }
}

TemporalGoal goal_of_automaton(const OutsideText& file, const Specification& specification) {
  TemporalGoal goal{.text = file.origin, .place = {file.origin}};
  goal.automaton = logic::read_hoa(file.text, file.origin).automaton;
  for (std::uint32_t& atom : goal.automaton->atoms) {
    const std::optional<AtomId> named = specification.named_atom(proposition_name(file.name, atom));
    if (!named)
      throw InputError(Diagnostic{goal.place, "this model's language has no conditions for a claim"});
    atom = *named;
  }
  return goal;
}

TemporalGoal goal_of_property(const std::string& name, const LoadedModel& model) {
  for (const OutsideText& text : model.sources.options.outside) {
    if (text.kind == OutsideText::Kind::automaton && text.name == name)
      return goal_of_automaton(text, *model.specification);
  }
  const std::optional<Property> property = model.specification->property(name);
  if (!property) throw InputError(fmt::format("the model has no property '{}'", name));
  TemporalGoal goal{.text = property->text, .place = property->place};
  if (property->kind == Property::Kind::claim) {
    goal.claim = name;
  } else {
    goal.formula = property->formula;
  }
  return goal;
}

TemporalCheck check_of(const Property& property) {
  return {property.kind == Property::Kind::invariant ? temporal_kind::invariant : temporal_kind::claim,
          property.name};
}

[[noreturn]] void refuse_property_name(const std::string& name, const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& known : names) list += (list.empty() ? "it has " : ", ") + known;
  const std::string hint = spelling_hint(name, {names.begin(), names.end()});
  throw InputError(fmt::format("the model has no property '{}'", name),
                   !hint.empty()   ? hint
                   : !list.empty() ? list
                                   : "it has none; --ltl FORMULA checks one from outside");
}

bool has_constant(const logic::Formula& formula) {
  return formula.op == Op::truth || formula.op == Op::falsity ||
         std::ranges::any_of(formula.operands, has_constant);
}

/// Whether on every letter the initial state can stay where it is, or has seen a violation.
bool follows_every_run(logic::Automaton& automaton) {
  logic::Condition followed = logic::no_letter;
  for (const auto& [target, label] : automaton.states[0])
    if (target == 0 || target == automaton.sink)
      followed = automaton.conditions.either(followed, label.guard);
  return followed == logic::every_letter;
}

/// Promela's `_nr_pr` is the one thing that lets a model tell whether it runs beside a claim.
bool reads_process_count(const LoadedModel& model) {
  return model.sources.prepared.find("_nr_pr") != std::string::npos;
}

/// Whether the check's search sees every cycle through an accept label.
bool covers_acceptance(const TemporalCheck& check, const CheckContext& context) {
  const LoadedModel& model = context.model;
  const TemporalGoal goal = goal_of(check, model);
  if (!goal.accepting || !goal.claim.empty() || reads_process_count(model)) return false;
  Claim claim = claim_for(goal, uses_pairs(context.options));
  return follow_dropped_runs(goal, claim.automaton) || follows_every_run(claim.automaton);
}

std::vector<TemporalCheck> selected_checks(const CheckContext& context, std::vector<std::string> names) {
  const Selection& selection = context.options.selection;
  const Specification& specification = context.specification();
  const std::vector<Property> properties = specification.properties();
  for (const Property& property : properties) names.push_back(property.name);
  for (const std::string& name : selection.properties) {
    if (std::ranges::count(names, name) == 0) refuse_property_name(name, names);
  }
  std::vector<TemporalCheck> checks;
  for (const Property& property : properties) {
    if (selection.is_default() || property.from_outside ||
        std::ranges::count(selection.properties, property.name) > 0) {
      checks.push_back(check_of(property));
    }
  }
  for (const OutsideText& text : context.model.sources.options.outside) {
    if (text.kind == OutsideText::Kind::automaton) checks.push_back({temporal_kind::claim, text.name});
    if (text.kind == OutsideText::Kind::condition && text.name.starts_with(reach_prefix))
      checks.push_back({temporal_kind::reach, text.name.substr(reach_prefix.size()), temporal_kind::reach});
  }
  const bool accepts = specification.named_atom(standard_atom::accepting).has_value();
  const bool progresses = specification.named_atom(standard_atom::progress).has_value();
  const bool has_claim = std::ranges::count(checks, temporal_kind::claim, &TemporalCheck::kind) > 0;
  const auto is_covering = [&](const TemporalCheck& check) { return covers_acceptance(check, context); };
  if (selection.acceptance ||
      (selection.is_default() && accepts && std::ranges::none_of(checks, is_covering))) {
    checks.push_back({temporal_kind::acceptance, temporal_kind::acceptance});
  }
  if (selection.non_progress || (selection.is_default() && progresses)) {
    checks.push_back({temporal_kind::non_progress, temporal_kind::non_progress});
  }
  if (selection.acceptance && !accepts) {
    context.session.warn(
        {.message = "no process has an accept label, so --acceptance can find nothing",
         .hint = has_claim || properties.empty() ? "" : "to check a claim, give --property NAME"});
  }
  if (selection.non_progress && !progresses) {
    context.session.warn({.message = "no process has a progress label, so every cycle is without progress"});
  }
  return checks;
}

}  // namespace

std::vector<OutsideText> outside_texts(const Selection& selection) {
  std::vector<OutsideText> texts;
  for (std::size_t i = 0; i < selection.formulas.size(); ++i) {
    texts.push_back(
        named_text(OutsideText::Kind::formula, selection.formulas[i], fmt::format("formula_{}", i), "--ltl"));
  }
  for (std::size_t i = 0; i < selection.invariants.size(); ++i) {
    texts.push_back(named_text(OutsideText::Kind::invariant, selection.invariants[i],
                               fmt::format("invariant_{}", i), "--invariant"));
  }
  for (std::size_t i = 0; i < selection.reach_conditions.size(); ++i) {
    texts.push_back(named_text(OutsideText::Kind::condition, selection.reach_conditions[i],
                               fmt::format("reach_{}", i), "--reach"));
    texts.back().name.insert(0, reach_prefix);
  }
  for (std::size_t i = 0; i < selection.claim_files.size(); ++i) {
    add_claim_file(selection.claim_files[i], fmt::format("claim_{}", i), texts);
  }
  for (const std::string& label : selection.fair_labels) {
    texts.push_back({OutsideText::Kind::fair_label, "", label, "<--strongly-fair>"});
  }
  return texts;
}

std::vector<TemporalCheck> plan_temporal(const CheckContext& context,
                                         const std::vector<std::string>& own_names) {
  std::vector<TemporalCheck> checks = selected_checks(context, own_names);
  const bool counts_processes = reads_process_count(context.model);
  // A formula that is too large should be refused now, and not after hours of other searches.
  for (TemporalCheck& check : checks) {
    const TemporalGoal goal = goal_of(check, context.model);
    Claim claim = claim_for(goal, uses_pairs(context.options));
    if (follow_dropped_runs(goal, claim.automaton)) check.setting = "on every run";
    if (!counts_processes) continue;
    if (goal.needs_progress) check.setting = "without a claim in _nr_pr";
    if (!goal.temporal) continue;
    const bool checks_both = also_needs_true_count(check, context);
    if (checks_both) check.setting = "on every run, with both counts in _nr_pr";
    context.session.warn(
        {.message = "as in SPIN, _nr_pr is one higher while a formula or never claim is checked",
         .hint = checks_both ? "what holds so is checked again with the true count"
                             : "a wait for _nr_pr == 1 never ends there, so the property may hold vacuously; "
                               "without --property, it is checked with the true count too"});
  }
  if (checks.empty() && own_names.empty() && context.options.fair && !context.options.selection.liveness) {
    context.session.warn({.message = "--fair has no effect: fairness does not change what safety finds"});
  }
  if (!context.options.selection.fair_labels.empty() && !context.model.language->is_preprocessed)
    throw InputError("--strongly-fair names labels, which only Promela has",
                     "put the assumption in the formula: ([] <> a -> [] <> b) -> ...");
  if (checks.empty() && !context.options.selection.fair_labels.empty())
    context.session.warn(
        {.message = "--strongly-fair has no effect: fairness does not change what safety finds"});
  return checks;
}

bool also_needs_true_count(const TemporalCheck& check, const CheckContext& context) {
  return reads_process_count(context.model) &&
         std::ranges::count(context.options.selection.properties, check.name) == 0;
}

TemporalGoal goal_of(const TemporalCheck& check, const LoadedModel& model) {
  const Specification& specification = *model.specification;
  if (check.kind == temporal_kind::reach) return goal_of_reach(check.name, model);
  const bool has_fair_labels = check.kind != temporal_kind::invariant &&
                               std::ranges::count(model.sources.options.outside,
                                                  OutsideText::Kind::fair_label, &OutsideText::kind) > 0;
  if (check.kind == temporal_kind::non_progress) {
    return {.needs_progress = true,
            .progress = specification.named_atom(standard_atom::progress),
            .has_fair_labels = has_fair_labels,
            .temporal = false};
  }
  TemporalGoal goal =
      check.kind == temporal_kind::acceptance ? TemporalGoal{} : goal_of_property(check.name, model);
  if (check.kind != temporal_kind::invariant)
    goal.accepting = specification.named_atom(standard_atom::accepting);
  goal.has_fair_labels = has_fair_labels;
  goal.temporal = check.kind == temporal_kind::claim;
  return goal;
}

Claim claim_for(const TemporalGoal& goal, bool with_pairs) {
  Claim claim;
  try {
    if (goal.formula) claim = claim_of(apply(Op::negation, *goal.formula), with_pairs);
  } catch (const InputError& error) {
    Diagnostic placed = error.diagnostic();
    placed.place = goal.place;
    throw InputError(placed);
  }
  claim.stutter = !goal.needs_progress && !goal.endless_only;
  if (goal.automaton) claim.automaton = *goal.automaton;
  if (goal.accepting) claim.accepting = condition_of(logic::atom(*goal.accepting), claim.automaton);
  if (goal.progress) {
    claim.automaton =
        translate(apply(Op::negation, apply(Op::always, apply(Op::eventually, logic::atom(*goal.progress)))));
  } else if (goal.needs_progress) {
    claim.accepting = logic::every_letter;
  }
  return claim;
}

bool follow_dropped_runs(const TemporalGoal& goal, logic::Automaton& automaton) {
  if (!(goal.formula || goal.automaton) || !goal.is_written || follows_every_run(automaton)) return false;
  const bool accepts_nothing = automaton.states[0].empty();
  if (!accepts_nothing && !(goal.formula && has_constant(*goal.formula))) return false;
  const auto follower = accepts_nothing ? 0 : static_cast<std::uint32_t>(automaton.states.size());
  if (follower == logic::limit::states)
    throw InputError(Diagnostic{goal.place, "this formula's automaton has too many states"});
  automaton.sets = std::max(automaton.sets, 1U);
  const logic::Transition step{follower, {.gaps = {{0, logic::every_letter}}}};
  automaton.states[0].push_back(step);
  if (!accepts_nothing) automaton.states.push_back({step});
  return true;
}

std::string why_steps_count(const TemporalGoal& goal, const CheckOptions& options) {
  if (goal.formula) return uses_next(*goal.formula) ? "X counts steps" : "";
  if (!goal.automaton) return "";
  if (options.edition < 2) return "the checkpoint began without them";
  const logic::Stuttering stuttering = stuttering_of(*goal.automaton);
  if (stuttering == logic::Stuttering::ignored) return "";
  return fmt::format("the automaton in {} {}", goal.text,
                     stuttering == logic::Stuttering::noticed ? "may count steps"
                                                              : "is too large to tell if it counts steps");
}

}  // namespace trawl
