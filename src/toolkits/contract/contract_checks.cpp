#include "toolkits/contract/contract_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/passes/reach.hpp"
#include "jobs/check/temporal_judge.hpp"
#include "lang/contract/checker.hpp"
#include "lang/contract/mutants.hpp"
#include "toolkits/contract/contract_faults.hpp"

namespace trawl::contract {
namespace {

constexpr const char* timed_variant = "timed";

const ContractSpecification& written(const CheckContext& context) {
  return *as_contract(context.specification());
}

std::optional<Check> check_named(const std::string& kind) {
  const auto* const found = std::ranges::find(check_names, kind);
  return found == check_names.end() ? std::nullopt
                                    : std::optional(static_cast<Check>(found - check_names.begin()));
}

PropertyResult blank(Check check) {
  const char* const name = check_names[static_cast<std::size_t>(check)];
  return {.kind = name, .name = name, .search = name};
}

/// The form of the model on which one property is decided.
class View {
 public:
  View(const CheckContext& context, const std::string& kind, bool timed)
      : View(context, written(context), kind, timed) {}
  View(const CheckContext& context, const ContractSpecification& base, const std::string& kind, bool timed)
      : context_(context),
        check_(check_named(kind)),
        specification(std::make_shared<ContractSpecification>(base)) {
    Generator& generator = specification->finite.generator;
    if (check_) generator.category = 4;
    if (timed && generator.quantum == 0) generator.quantum = default_quantum(specification->contract());
  }

  [[nodiscard]] bool is_timed() const { return specification->finite.generator.quantum != 0; }

  [[nodiscard]] TemporalGoal goal(const std::string& name, const char* kind) {
    if (!check_) return goal_of({kind, name}, context_.model);
    return {.formula = demand_of(*check_, *specification), .is_written = false};
  }

  [[nodiscard]] Outcome decide(const TemporalCheck& check, TemporalGoal goal) const {
    const LoadedModel model{context_.model.language, {}, specification};
    CheckOptions options = context_.options;
    options.shortest = options.shortest || check_;
    return decide_goal(check, std::move(goal), {context_.session, model, options});
  }

  /// Gives a counterexample its times. False if no log can have it.
  bool add_times(PropertyResult& property) const {
    const FiniteContract& finite = specification->finite;
    const Contract& contract = finite.contract();
    Trace& trace = *property.trace;
    const std::vector<Move> run = moves_of(finite, trace.path);
    // A cycle that takes no time can repeat for ever if it can happen once. Any other needs the ages.
    const auto takes_time = [&](const Move& move) {
      return move.event.expiring != none || !contract.age_constants.empty();
    };
    if (!is_timed() && trace.path.loop &&
        std::any_of(run.begin() + *trace.path.loop + 1, run.end(), takes_time))
      return false;
    const std::optional<std::vector<Time>> times = times_of(finite, run, specification->timing);
    if (!times) return false;

    std::vector<std::string> texts;
    Json::Array log;
    for (std::size_t i = 0; i < run.size(); ++i) {
      texts.push_back(time_text(contract, (*times)[i]));
      if (run[i].kind == Move::Kind::event)
        log.emplace_back(Json::Verbatim{log_line(contract, run[i].event, texts.back())});
    }
    trace.model = with_times(specification->build({}), std::move(texts));
    trace.variant = is_timed() ? timed_variant : "";
    std::erase_if(property.extra, [](const auto& member) { return member.first == "log"; });
    property.extra.emplace_back("log", std::move(log));
    return true;
  }

  void explain(PropertyResult& property) const {
    if (!check_) return;
    const Path& path = property.trace->path;
    property.message =
        fault_in(*check_, specification->finite, moves_of(specification->finite, path), path.loop);
  }

 private:
  const CheckContext& context_;
  std::optional<Check> check_;

 public:
  std::shared_ptr<ContractSpecification> specification;
};

void doubt(PropertyResult& property, std::string reason) {
  property.verdict = Verdict::unknown;
  property.reason = std::move(reason);
  property.message.clear();
  property.trace.reset();
  property.advice = {"Dates and windows are free choices in the model. Try another --start, or --quantum."};
}

/// Untimed first. If the counterexample can have no times, again with the ages of the entries.
Outcome decide_in_time(const TemporalCheck& check, const CheckContext& context, bool timed = false) {
  View view(context, check.kind, timed);
  const TemporalGoal goal = view.goal(check.name, check.kind.c_str());
  Outcome outcome = view.decide(check, goal);
  PropertyResult& property = outcome.properties.front();
  if (!property.trace) return outcome;
  view.explain(property);
  if (view.add_times(property)) return outcome;
  // Ticks are steps, so they would change what a formula with X means.
  if (view.is_timed() || !why_steps_count(goal, context.options).empty()) {
    doubt(property, "the run that violates it can be given no times");
    return outcome;
  }
  Outcome again = decide_in_time(check, context, true);
  again.searches.back().notes.emplace_back("with ages, as the untimed counterexample can be given no times");
  again.searches.insert(again.searches.begin(), outcome.searches.begin(), outcome.searches.end());
  return again;
}

/// Searches all states for what the rules do there.
std::vector<std::uint8_t> survey(const CheckContext& context, ContractSpecification specification,
                                 Outcome& outcome) {
  PropertyResult& property = outcome.properties.front();
  specification.finite.weighs_rules = true;
  const std::unique_ptr<Model> model = specification.build({.coverage = true});
  SearchRun run(context.session, *model, property.name);
  run.options().reactions[engine::Fault::deadlock] = engine::Reaction::ignore;
  engine::SearchResult found = engine::search(*model, context.session.exchange(), run.options());
  outcome.searches.push_back(run.finish(found));
  conclude(property, found, context.session);
  return std::move(found.coverage);
}

void warn_of_open_ends(Session& session, const Contract& contract, const std::vector<std::uint8_t>& seen) {
  const CoverageLayout layout(contract);
  std::set<std::pair<Index, bool>> told;
  for (const Rule& rule : contract.rules)
    each_action(rule.actions, [&](const Action& action) {
      if (action.kind != Action::Kind::grant || action.set != SetKind::obligations ||
          !told.emplace(action.slot, action.terms.deadline == never).second)
        return;
      const std::string& name = contract.names[action.name].text;
      if (action.terms.deadline == never)
        session.warn({action.place, fmt::format("the obligation {} has no deadline", name)});
      else if (seen[layout.unhandled_slots + action.slot] != 0)
        session.warn(
            {action.place,
             fmt::format("the obligation {} can expire unhandled: no rule fires on its timeout", name)});
    });
}

/// A shortest run with this item of the coverage, as the counterexample to the property.
PropertyResult run_with_item(View& view, std::size_t item, const PropertyResult& property) {
  const logic::Formula unused =
      apply(logic::Op::negation, view.specification->add_leaf({Leaf::Kind::used, static_cast<Index>(item)}));
  return view
      .decide({property.kind, property.name},
              {.formula = apply(logic::Op::always, unused), .is_written = false})
      .properties.front();
}

/// The survey also counts runs that no clock allows. This clears those of the items from `first` to `last`
/// that no run with times has, and leaves the property unknown if that cannot be told.
void keep_timed_items(const CheckContext& context, const ContractSpecification& specification,
                      std::size_t first, std::size_t last, std::vector<std::uint8_t>& seen,
                      PropertyResult& property) {
  if (!specification.contract().depends_on_time()) return;
  std::vector<bool> is_shown(seen.size());
  for (std::size_t item = first; item < last; ++item)
    for (const bool timed : {false, true}) {
      if (seen[item] == 0 || is_shown[item]) break;
      View view(context, specification, property.kind, timed);
      PropertyResult found = run_with_item(view, item, property);
      const FiniteContract& finite = view.specification->finite;
      if (found.verdict == Verdict::holds) {
        seen[item] = 0;
      } else if (!found.trace) {
        property = std::move(found);
        return;
      } else if (view.add_times(found)) {
        for (const Move& move : moves_of(finite, found.trace->path))
          if (move.kind == Move::Kind::event)
            for (const std::size_t used : items_of(finite.contract(), move)) is_shown[used] = true;
      } else if (view.is_timed()) {
        doubt(property, "it rests on a run that can be given no times");
        break;
      }
    }
}

Outcome check_reachability(const CheckContext& context) {
  Outcome outcome{{blank(Check::reachability)}};
  const View view(context, outcome.properties.front().kind, false);
  std::vector<std::uint8_t> seen = survey(context, *view.specification, outcome);
  PropertyResult& property = outcome.properties.front();
  if (property.verdict != Verdict::holds) return outcome;
  warn_of_open_ends(context.session, view.specification->contract(), seen);
  const std::vector<CoveredStatement> items = view.specification->build({})->statements();
  keep_timed_items(context, *view.specification, 0, items.size(), seen, property);
  std::vector<CoveredStatement>& unused = outcome.unreached.emplace();
  for (std::size_t i = 0; i < items.size(); ++i)
    if (seen[i] == 0 && items[i].kind == CoveredStatement::Kind::ordinary) unused.push_back(items[i]);
  if (unused.empty()) return outcome;
  property = blank(Check::reachability);
  property.verdict = Verdict::violated;
  property.message = fmt::format("no run uses the {} {} (line {}){}", unused[0].process, unused[0].text,
                                 unused[0].place.line,
                                 unused.size() > 1 ? fmt::format(", nor {} more", unused.size() - 1) : "");
  return outcome;
}

/// A shortest run that fires the rule, if it can be given times.
void show_firing(const CheckContext& context, Index rule, Outcome& outcome) {
  PropertyResult& property = outcome.properties.front();
  View view(context, property.kind, false);
  property.trace = run_with_item(view, rule, property).trace;
  if (property.trace && !view.add_times(property)) property.trace.reset();
}

Outcome check_redundancy(const CheckContext& context) {
  Outcome outcome{{blank(Check::redundancy)}};
  PropertyResult& property = outcome.properties.front();
  ContractSpecification reduced = *View(context, property.kind, false).specification;
  reduced.finite.weighs_rules = true;
  const CoverageLayout layout(reduced.contract());
  std::vector<Index> redundant;
  // Each of two duplicates can go, but not both. So the last goes first, and the others are weighed again.
  for (;;) {
    std::vector<std::uint8_t> seen = survey(context, reduced, outcome);
    if (property.verdict != Verdict::holds) break;
    keep_timed_items(context, reduced, 0, layout.branches, seen, property);
    for (std::size_t rule = 0; rule < layout.branches; ++rule) seen[layout.needed_rules + rule] &= seen[rule];
    keep_timed_items(context, reduced, layout.needed_rules, layout.unhandled_slots, seen, property);
    auto rule = static_cast<Index>(layout.branches);
    while (rule > 0 && (seen[rule - 1] == 0 || seen[layout.needed_rules + rule - 1] != 0)) --rule;
    if (rule-- == 0) break;
    redundant.push_back(rule);
    Text text = *reduced.finite.text;
    text.contract = mutated(std::move(text.contract), {Mutation::Kind::drop_rule, rule});
    reduced.finite.text = std::make_shared<const Text>(std::move(text));
  }
  if (redundant.empty()) return outcome;
  property = blank(Check::redundancy);
  property.verdict = Verdict::violated;
  property.message = "nothing would change without " + rule_names(reduced.contract(), redundant);
  show_firing(context, redundant.back(), outcome);
  return outcome;
}

Outcome check_end_within_reach(const CheckContext& context, bool timed) {
  Outcome outcome{{blank(Check::termination)}};
  PropertyResult& property = outcome.properties.front();
  View view(context, property.kind, timed);
  const std::unique_ptr<Model> model =
      view.specification->build({.atoms = {view.specification->add_leaf({Leaf::Kind::ended}).atom}});
  SearchRun run(context.session, *model, property.name);
  const auto [found, astray] = engine::search_out_of_reach(*model, context.session.exchange(), run.options());
  outcome.searches.push_back(run.finish(found));
  conclude(property, found, context.session);
  if (!astray) return outcome;
  property = blank(Check::termination);
  property.verdict = Verdict::violated;
  property.message = "after this run the contract can never end";
  property.trace = {.path = *astray, .shortest = true};
  if (view.add_times(property)) return outcome;
  if (!view.is_timed()) return check_end_within_reach(context, true);
  doubt(property, "the run that violates it can be given no times");
  return outcome;
}

void warn_of_vacuous_invariants(const CheckContext& context) {
  const FiniteContract& finite = written(context).finite;
  for (const Invariant& invariant : finite.contract().invariants)
    if (std::ranges::none_of(finite.starts(), [&](const Move& start) {
          return holds_in(finite.contract(), start.target.standing, invariant.condition);
        }))
      context.session.warn(
          {invariant.place,
           fmt::format("the invariant {} is vacuous: it is false at the start", invariant.name)});
}

/// A free choice of a date or a window always lets some event through, where the calendar might let none.
void doubt_guessed_progress(const CheckContext& context, bool timed, Outcome& outcome) {
  PropertyResult& property = outcome.properties.front();
  const Contract& contract = written(context).contract();
  if (property.verdict != Verdict::holds || contract.dated_conditions.empty()) return;
  const std::vector<std::uint8_t> seen =
      survey(context, *View(context, property.kind, timed).specification, outcome);
  if (property.verdict != Verdict::holds || seen[CoverageLayout(contract).only_guesses] == 0) return;
  doubt(property, "in some state every event depends on a date or a window, so the run may be stuck there");
  property.advice = {"Give that state a deadline, or a rule for the other dates."};
}

Outcome run_check(Check check, const CheckContext& context) {
  if (check == Check::reachability) return check_reachability(context);
  if (check == Check::redundancy) return check_redundancy(context);
  if (check == Check::precondition) warn_of_vacuous_invariants(context);
  // With a free choice of `e.ts` some event is always in time, which would hide that all of them can be late.
  const bool needs_ages = !written(context).contract().age_constants.empty();
  const PropertyResult own = blank(check);
  Outcome outcome = decide_in_time({own.kind, own.name}, context,
                                   needs_ages && (check == Check::deadlock || check == Check::answered));
  if (check == Check::deadlock) doubt_guessed_progress(context, needs_ages, outcome);
  if (check != Check::termination || !written(context).may_repeat ||
      outcome.properties.front().verdict != Verdict::holds)
    return outcome;
  return check_end_within_reach(context, needs_ages);
}

class ContractChecks : public LanguageChecks {
 public:
  std::vector<PlannedSearch> plan(const CheckContext& context) const override {
    if (context.options.fair)
      throw InputError("--fair does not apply to a contract, whose parties are assumed to act");
    const Contract& contract = written(context).contract();
    std::vector<PlannedSearch> all;
    for (std::size_t index = 0; index < check_names.size(); ++index) {
      const auto check = static_cast<Check>(index);
      if ((check == Check::precondition && contract.invariants.empty()) ||
          (check == Check::unsolicited && contract.responses.empty()) ||
          (check == Check::deadlock && context.options.ignore_deadlock))
        continue;
      all.push_back({.name = check_names[index],
                     .properties = {blank(check)},
                     .run = [check, &context] { return run_check(check, context); },
                     .is_safety = check != Check::termination && check != Check::answered});
    }
    return all;
  }

  Outcome decide_temporal(const TemporalCheck& check, const CheckContext& context) const override {
    return decide_in_time(check, context);
  }

  std::shared_ptr<const Model> trace_model(const CheckContext& context,
                                           PropertyResult property) const override {
    const View view(context, property.kind, property.trace->variant == timed_variant);
    if (!view.add_times(property)) throw TraceMismatch("it can be given no times");
    return property.trace->model;
  }

  std::optional<PropertyResult> judge_own_run(const CheckContext& context,
                                              const PropertyResult& stored) const override {
    const std::optional<Check> check = check_named(stored.kind);
    // These two are faults of the whole graph, which no run shows by itself.
    if (check == Check::redundancy || (check == Check::termination && written(context).may_repeat)) {
      PropertyResult again = run_check(*check, context).properties.front();
      if (!again.trace || again.trace->path != stored.trace->path)
        throw TraceMismatch("the check finds it no more");
      return again;
    }
    View view(context, stored.kind, stored.trace->variant == timed_variant);
    const TemporalGoal goal = view.goal(stored.name, stored.kind.c_str());
    PropertyResult property = stored;
    property.trace->model = view.specification->build(judging_request(goal));
    judge(goal, property);
    view.explain(property);
    property.trace->model = stored.trace->model;
    return property;
  }
};

}  // namespace
}  // namespace trawl::contract

namespace trawl {

const LanguageChecks& contract_checks() {
  static const contract::ContractChecks checks;
  return checks;
}

}  // namespace trawl
