#include "jobs/check/language_checks.hpp"

#include <algorithm>
#include <iterator>
#include <map>

#include "jobs/check/questions.hpp"
#include "jobs/check/safety.hpp"
#include "jobs/common/toolkit.hpp"

namespace trawl {
namespace {

/// Narrows the search to the properties that are asked for, which may be none.
void apply_selection(PlannedSearch& search, const Selection& selection) {
  if (selection.is_default() ? search.by_default : selection.safety && search.is_safety) return;
  const auto is_unwanted = [&selection](const PropertyResult& property) {
    return std::ranges::count(selection.properties, property.name) == 0;
  };
  std::erase_if(search.properties, is_unwanted);
  search.run = [is_unwanted, run = std::move(search.run)] {
    Outcome outcome = run();
    // Like any search, it still reports the assertions and errors that it meets.
    std::erase_if(outcome.properties, [&](const PropertyResult& property) {
      const bool was_met =
          property.verdict == Verdict::violated && (property.kind == "assertion" || property.kind == "error");
      return is_unwanted(property) && !was_met;
    });
    return outcome;
  };
}

/// The names that users choose must differ from each other, and from those of the other checks.
void require_distinct_names(const std::vector<TemporalCheck>& checks,
                            const std::vector<PlannedSearch>& plan) {
  std::map<std::string_view, std::size_t> uses;
  for (const PlannedSearch& search : plan)
    for (const PropertyResult& property : search.properties) ++uses[property.name];
  for (const TemporalCheck& check : checks)
    if (uses[check.name] > 1)
      throw InputError("two properties are named '" + check.name + "'", "rename one of them");
}

const LanguageChecks& usual_checks() {
  static const LanguageChecks usual;
  return usual;
}

void plan_temporal_searches(const std::vector<TemporalCheck>& checks, const CheckContext& context,
                            std::vector<PlannedSearch>& plan) {
  const LanguageChecks& language = checks_of(context.model);
  std::vector<TemporalCheck> questions;
  std::ranges::copy_if(checks, std::back_inserter(questions), is_question);
  // A language with checks of its own may refine a search until its counterexample is real.
  const bool is_shared = &language == &usual_checks() && can_share_search(questions, context);
  if (is_shared) plan.push_back(plan_shared_search(std::move(questions), context));
  for (const TemporalCheck& check : checks) {
    if (is_shared && is_question(check)) continue;
    const auto run = [check, &context, &language] {
      Outcome outcome = language.decide_temporal(check, context);
      for (PropertyResult& property : outcome.properties) answer_reach(property);
      return outcome;
    };
    plan.push_back({.name = check.name,
                    .properties = {{.kind = check.kind, .name = check.name}},
                    .run = run,
                    .setting = check.setting});
  }
}

}  // namespace

const LanguageChecks& checks_of(const LoadedModel& model) {
  const Toolkit& toolkit = toolkit_of(*model.language);
  const LanguageChecks* const own = toolkit.checks != nullptr ? toolkit.checks(model) : nullptr;
  return own != nullptr ? *own : usual_checks();
}

std::vector<const ObserverChecks*> observer_checks() {
  std::vector<const ObserverChecks*> all;
  for (const Toolkit& toolkit : toolkits())
    if (toolkit.observers != nullptr) all.push_back(toolkit.observers);
  return all;
}

std::optional<PropertyResult> recall_observed(const CheckContext& context, const PropertyResult& stored) {
  for (const ObserverChecks* const observers : observer_checks())
    if (std::optional<PropertyResult> recalled = observers->recall(context, stored)) return recalled;
  return {};
}

std::vector<PlannedSearch> plan_searches(const CheckContext& context) {
  const Selection& selection = context.options.selection;
  const LanguageChecks& language = checks_of(context.model);
  std::vector<PlannedSearch> own = language.plan(context);
  std::vector<std::string> own_names;
  for (const PlannedSearch& search : own)
    for (const PropertyResult& property : search.properties) own_names.push_back(property.name);

  std::vector<PlannedSearch> plan;
  if ((selection.safety || selection.is_default()) && std::ranges::none_of(own, &PlannedSearch::is_safety))
    plan.push_back({"safety", safety_properties(context.options, context.specification().terms()),
                    [&context] { return check_safety(context); }});
  for (PlannedSearch& search : own) {
    apply_selection(search, selection);
    if (!search.properties.empty()) plan.push_back(std::move(search));
  }
  const std::vector<TemporalCheck> temporal = plan_temporal(context, own_names);
  plan_temporal_searches(temporal, context, plan);
  for (const ObserverChecks* const observers : observer_checks())
    std::ranges::move(observers->plan(context), std::back_inserter(plan));
  require_distinct_names(temporal, plan);
  return plan;
}

}  // namespace trawl
