#include "toolkits/tropos/requirement_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lang/tropos/evaluator.hpp"
#include "toolkits/tropos/requirement_attack.hpp"
#include "toolkits/tropos/requirement_bounds.hpp"

namespace trawl::tropos {
namespace {

using QuestionKind = Question::Kind;

const RequirementsSpecification& requirements_of(const CheckContext& context) {
  return dynamic_cast<const RequirementsSpecification&>(context.specification());
}

/// The property that a question belongs to. A premise has its assertion's name.
PropertyResult property_for(const Question& question) {
  constexpr std::array kinds{"consistency", "consistency", "consistency", "assertion",
                             "possibility", "obligation",  "assertion",   "obligation"};
  return {.kind = kinds[static_cast<std::size_t>(question.kind)],
          .name = question.kind == QuestionKind::instance     ? "instantiable"
                  : question.kind == QuestionKind::fulfilment ? "fulfillable"
                                                              : question.name};
}

std::string bounds_text(const RequirementsSpecification& specification) {
  const std::vector<std::uint32_t>& bounds = specification.bounds;
  const std::uint32_t usual =
      std::ranges::max(bounds, {}, [&](std::uint32_t bound) { return std::ranges::count(bounds, bound); });
  std::string text = fmt::format("bound {}", usual);
  for (std::size_t id = 0; id < bounds.size(); ++id)
    if (bounds[id] != usual)
      text += fmt::format(", {} {}", specification.model.classes[id].name.text, bounds[id]);
  return text;
}

Trace trace_of(const CheckContext& context, const Scenario& scenario) {
  return {scenario_model({context.model.specification, &*requirements_of(context).problem}, scenario),
          path_of(scenario)};
}

/// Takes one more question's answer into its property, which starts as "holds".
void judge_answer(const CheckContext& context, const Question& question, const Answer& answer,
                  PropertyResult& property) {
  const RequirementsSpecification& specification = requirements_of(context);
  const std::string within = bounds_text(specification);
  const bool is_of_class =
      question.kind == QuestionKind::instance || question.kind == QuestionKind::fulfilment;
  const Verdict verdict = answer.method.empty()                                      ? Verdict::unknown
                          : answer.scenario.has_value() == question.wants_scenario() ? Verdict::holds
                                                                                     : Verdict::violated;
  if (verdict == Verdict::violated && is_of_class)
    property.message += fmt::format(
        "{}no {} can {} ({}; {})", property.message.empty() ? "" : "; ", question.name,
        question.kind == QuestionKind::instance ? "exist" : "be fulfilled", answer.method, within);
  else if (verdict == Verdict::violated)
    property.message =
        fmt::format("{} ({}; {})",
                    answer.scenario ? fmt::format("a scenario breaks {}:{}: {}", question.place.file,
                                                  question.place.line, question.text)
                                    : "no scenario exists",
                    answer.method, within);
  if (verdict < property.verdict) return;
  property.verdict = verdict;
  if (verdict == Verdict::unknown) {
    property.reason =
        fmt::format("{}{} ({})", is_of_class ? "for " + question.name + ", " : "", answer.doubt, within);
    property.advice = {answer.advice};
  }
  if (verdict == Verdict::holds)
    property.text = fmt::format("{}; {}", is_of_class ? "a scenario for each class" : answer.method, within);
  Json::Object bounds;
  for (std::size_t id = 0; id < specification.bounds.size(); ++id)
    bounds.emplace_back(specification.model.classes[id].name.text, specification.bounds[id]);
  property.extra = {{"method", answer.method}, {"bounds", std::move(bounds)}};
  if (!answer.scenario || question.kind < QuestionKind::assertion) return;
  property.trace = trace_of(context, *answer.scenario);
  property.extra.emplace_back("scenario", to_json(*answer.scenario));
}

Outcome decide_requirements(const CheckContext& context) {
  const RequirementsSpecification& specification = requirements_of(context);
  const Selection& selection = context.options.selection;
  std::vector<const Question*> asked;
  for (const Question& question : specification.problem->questions)
    if (selection.is_default() || std::ranges::count(selection.properties, property_for(question).name) != 0)
      asked.push_back(&question);
  std::ranges::stable_sort(asked, {}, [](const Question* question) {
    return question->kind == QuestionKind::possibility ? QuestionKind::assertion : question->kind;
  });

  Outcome outcome;
  const Attack attack{&*specification.problem, specification.method, specification.longest_unrolling};
  std::vector<Answer> answers = answer_all(context, attack, asked, outcome.searches);
  // A scenario is one at any higher bound too. That there is none may be the fault of a bound.
  const auto denies = [](const Answer& answer) { return !answer.method.empty() && !answer.scenario; };
  if (const std::optional<Answer> cut = std::ranges::any_of(answers, denies)
                                            ? doubt_bounds(context, *attack.problem, outcome.searches)
                                            : std::nullopt)
    std::ranges::replace_if(answers, denies, *cut);
  for (std::size_t i = 0; i < asked.size(); ++i) {
    const Question& question = *asked[i];
    if (question.kind >= QuestionKind::premise) {
      if (answers[i].method.empty() || answers[i].scenario) continue;
      context.session.warn(
          {question.place,
           question.kind == QuestionKind::premise
               ? fmt::format("the premise of {} is impossible within the bounds, so it holds vacuously",
                             question.name)
               : question.text + " has a constraint, and is taken in no scenario"});
      continue;
    }
    if (PropertyResult own = property_for(question);
        outcome.properties.empty() || outcome.properties.back().name != own.name)
      outcome.properties.emplace_back(std::move(own)).verdict = Verdict::holds;
    judge_answer(context, question, answers[i], outcome.properties.back());
  }
  return outcome;
}

Scenario stored_scenario(const CheckContext& context, const PropertyResult& stored) {
  try {
    return scenario_from(Json(stored.extra)["scenario"],
                         requirements_of(context).problem->world.terms.bits());
  } catch (const JsonError& error) {
    throw TraceMismatch(error.what());
  }
}

class RequirementChecks : public LanguageChecks {
 public:
  std::vector<PlannedSearch> plan(const CheckContext& context) const override {
    const CheckOptions& options = context.options;
    if (options.selection.safety || options.selection.acceptance || options.selection.non_progress ||
        options.fair || options.shortest || options.no_reduce || options.ignore_assertions ||
        options.ignore_deadlock)
      throw InputError(
          "--safety, --acceptance, --non-progress, --fair, --shortest, --no-reduce and --ignore do not apply "
          "to requirements");
    PlannedSearch all{.name = "requirements",
                      .run = [&context] { return decide_requirements(context); },
                      .is_safety = true};
    for (const Question& question : requirements_of(context).problem->questions)
      if (const PropertyResult own = property_for(question);
          question.kind < QuestionKind::premise &&
          std::ranges::count(all.properties, own.name, &PropertyResult::name) == 0)
        all.properties.push_back(own);
    return {all};
  }

  std::shared_ptr<const Model> trace_model(const CheckContext& context,
                                           PropertyResult stored) const override {
    return trace_of(context, stored_scenario(context, stored)).model;
  }

  std::optional<PropertyResult> judge_own_run(const CheckContext& context,
                                              const PropertyResult& stored) const override {
    const Problem& problem = *requirements_of(context).problem;
    const auto question = std::ranges::find_if(problem.questions, [&](const Question& one) {
      return !one.wants_scenario() && one.name == stored.name;
    });
    if (question == problem.questions.end()) throw TraceMismatch("the model has no such assertion");
    const Scenario scenario = stored_scenario(context, stored);
    if (const std::string objection = objection_to(problem, *question, scenario); !objection.empty())
      throw TraceMismatch(objection);
    PropertyResult property = stored;
    property.trace = trace_of(context, scenario);
    return property;
  }
};

}  // namespace

const LanguageChecks& requirement_checks() {
  static const RequirementChecks checks;
  return checks;
}

}  // namespace trawl::tropos
