#include "jobs/audit/auditor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "jobs/audit/leftovers.hpp"
#include "jobs/audit/quotient.hpp"
#include "jobs/check/safety.hpp"
#include "jobs/check/temporal_judge.hpp"
#include "model/abstraction/range_guard.hpp"
#include "model/abstraction/sensitivity.hpp"

namespace trawl::audit {
namespace {

void leave_unknown(PropertyResult& property, std::string reason, std::string advice) {
  property = {.kind = property.kind,
              .name = property.name,
              .text = property.text,
              .reason = std::move(reason),
              .advice = {std::move(advice)},
              .search = property.search};
}

void explain_run(const Inquiry& inquiry, PropertyResult& property) {
  const Path& path = property.trace->path;
  Walker walker(*property.trace->model);
  walker.take(path.initial);
  for (const std::uint32_t choice : path.choices) walker.take(choice);
  property.message = inquiry.explain(path, walker.state());
  property.trace->variant = inquiry.part;
}

bool exempts(const Exemption& exemption, const Place& place) {
  return exemption.lines.has(place.line) &&
         (place.file == exemption.file || place.file.ends_with('/' + exemption.file));
}

/// Spares wide classes the values that make no difference, with every atom and event that a search may ask
/// for.
AuditFile with_telling_values(AuditFile file, const Specification& specification) {
  if (file.partition.empty()) return file;
  Request request{.atoms = std::vector<AtomId>(specification.atoms().size()),
                  .events = {.prints = !file.pairs.empty()}};
  std::iota(request.atoms.begin(), request.atoms.end(), 0);
  for (const abstraction::AbstractVariable& variable : file.partition) {
    try {
      static_cast<void>(specification.build({.variables = {variable.name}}));
    } catch (const InputError& error) {
      variable.refuse(error.what(), error.diagnostic().hint);
    }
    request.variables.push_back(variable.name);
  }
  const std::unique_ptr<Model> model = specification.build(request);
  const auto* const analysed = dynamic_cast<const abstraction::AnalysedVariables*>(model.get());
  for (std::size_t i = 0; analysed != nullptr && i < file.partition.size(); ++i)
    if (const std::optional<abstraction::Sensitivity> sensitivity = analysed->sensitivity(i))
      choose_telling_values(file.partition[i], *sensitivity);
  return file;
}

}  // namespace

Auditor::Auditor(const CheckContext& context, AuditFile file, bool quotient)
    : context_(context),
      file_(with_telling_values(std::move(file), context.specification())),
      quotient_(quotient),
      // Models of traces outlive the auditor.
      concrete_(
          [specification = context.model.specification,
           partition = std::make_shared<const abstraction::Partition>(file_.partition)](Request request) {
            for (const abstraction::AbstractVariable& variable : *partition)
              request.variables.push_back(variable.name);
            return guard_ranges(specification->build(request), partition);
          }),
      inquiries_(inquiries_of(file_, context.specification(), concrete_)) {}

bool Auditor::is_declared(const std::string& requirement) const {
  return std::ranges::any_of(inquiries_,
                             [&](const Inquiry& inquiry) { return inquiry.check.name == requirement; });
}

void Auditor::require_sound_abstraction() const {
  if (file_.partition.empty()) return;
  if (context_.options.fair)
    throw InputError("--fair is not sound with `abstract` lines", "leave one of them out");
  Request request;
  for (const Property& property : context_.specification().properties()) {
    if (property.kind == Property::Kind::claim)
      throw InputError(Diagnostic{property.place, "a never claim cannot be checked on an abstraction", "",
                                  "write it as a formula"});
    std::ranges::copy(atoms_of(property.formula), std::back_inserter(request.atoms));
  }
  const std::shared_ptr<const Model> model = interpreted_model(context_.session, concrete_, request);
  Walker walker(*model);
  if (!walker.take(0).has_target()) return;
  require_partition(file_.partition, walker.stepper(), walker.state());
  std::vector<std::string> texts;
  for (const AtomId atom : request.atoms) texts.push_back(context_.specification().atoms().at(atom));
  if (!quotient_ && !texts.empty())
    require_constant_atoms(file_.partition, walker.stepper(), walker.state(), texts);
}

std::unique_ptr<Model> Auditor::abstracted(const Recipe& model, Request request) const {
  // A reduction would forget or skip what the other members of a class depend on.
  request.reductions = {};
  request.native = request.native && !quotient_;
  const std::vector<std::string> known = context_.specification().atoms();
  std::vector<std::string> atoms;
  for (const AtomId atom : request.atoms)
    atoms.push_back(atom < known.size() ? known[atom] : "the observer's state");
  const std::shared_ptr<const Model> concrete = model.build(request);
  std::optional<abstraction::Witnesses> witnesses;
  if (quotient_) witnesses = find_witnesses(context_.session, *concrete, file_.partition, atoms.size());
  return std::make_unique<abstraction::AbstractModel>(concrete, file_.partition, std::move(atoms),
                                                      std::move(witnesses));
}

Outcome Auditor::run_on(const Recipe& model, const CheckOptions& options, std::vector<PropertyResult> open,
                        const Search& search) const {
  const Recipe::Build abstract = [&](Request request) { return abstracted(model, std::move(request)); };
  const LoadedModel searched{context_.model.language,
                             {},
                             std::make_shared<Recipe>(file_.partition.empty() ? model : Recipe(abstract))};
  const std::string too_many = fmt::format("an abstract state stands for more than {} concrete ones",
                                           show_count(abstraction::most_combinations));
  try {
    Outcome outcome =
        search({context_.session, searched, options, file_.partition.empty() ? nullptr : &model});
    for (PropertyResult& property : outcome.properties)
      if (!file_.partition.empty() && property.verdict == Verdict::unknown &&
          outcome.searches.front().stop == SearchEnd::step_limit)
        leave_unknown(property, too_many,
                      "Abstract fewer variables at a time, or declare smaller ranges. A wide class needs a "
                      "variable that is only counted up and down, and compared with small numbers.");
    return outcome;
  } catch (const abstraction::AbstractModel::TooManyCombinations&) {
    for (PropertyResult& property : open) leave_unknown(property, too_many, "Declare smaller ranges.");
  } catch (const engine::SearchResult& unfinished) {
    for (PropertyResult& property : open) conclude(property, unfinished, context_.session);
  }
  return {std::move(open)};
}

/// Reductions make the search quick, and only a violation is looked for again without them.
void Auditor::shorten(PropertyResult& property) const {
  if (!property.trace || property.trace->shortest || !file_.partition.empty()) return;
  CheckOptions options = context_.options;
  options.shortest = true;
  options.ignore_assertions = property.kind != "assertion";
  options.ignore_deadlock = property.kind != "deadlock";
  for (PropertyResult& again : run_on(concrete_, options, {}, check_safety).properties)
    if (again.kind == property.kind && again.trace) property = std::move(again);
}

void Auditor::judge_reachability(Outcome& outcome) const {
  PropertyResult property{
      .kind = requirement::reachability, .name = requirement::reachability, .search = "safety"};
  if (!outcome.unreached) {
    const auto open = std::ranges::find(outcome.properties, Verdict::unknown, &PropertyResult::verdict);
    property.reason = open != outcome.properties.end() ? open->reason : "the search is not complete";
    return outcome.properties.push_back(std::move(property));
  }
  std::vector<CoveredStatement>& unreached = *outcome.unreached;
  std::erase_if(unreached, [](const CoveredStatement& statement) {
    return statement.kind != CoveredStatement::Kind::ordinary;
  });
  for (const Exemption& exemption : file_.exemptions)
    if (std::erase_if(unreached, [&](const CoveredStatement& statement) {
          return exempts(exemption, statement.place);
        }) == 0)
      context_.session.warn(remark_at(exemption.origin, "there is no unreachable statement to ignore there"));
  if (!unreached.empty()) {
    property.verdict = Verdict::violated;
    property.message =
        fmt::format("no run executes {}, from {}:{} on", show_count(unreached.size(), "statement"),
                    unreached.front().place.file, unreached.front().place.line);
  } else if (file_.partition.empty() || quotient_) {
    property.verdict = Verdict::holds;
  } else {
    property.reason = "every statement is reached in the abstraction, which has more runs than the model";
  }
  outcome.properties.push_back(std::move(property));
}

Outcome Auditor::decide_safety() const {
  CheckOptions options = context_.options;
  options.keep_going = true;
  Leftovers leftovers;
  const Recipe watched([&](const Request& request) {
    return request.coverage && file_.partition.empty() ? leftovers.watch(concrete_.build(request))
                                                       : concrete_.build(request);
  });
  Outcome outcome = run_on(watched, options, safety_properties(options), check_safety);
  if (const std::string channels = leftovers.channels(context_.session.exchange()); !channels.empty())
    context_.session.warn(
        {{context_.session.result().model}, "a run can stop with messages left in " + channels});
  // The states that stand for a label take all its edges, but not by every statement.
  if (quotient_) outcome.unreached = check_safety({context_.session, context_.model, options}).unreached;
  for (PropertyResult& property : outcome.properties) shorten(property);
  judge_reachability(outcome);
  return outcome;
}

Outcome Auditor::decide(const Inquiry& inquiry) const {
  const auto search = [&](const CheckContext& context) {
    return decide_goal(inquiry.check, inquiry.goal, context);
  };
  const std::vector<PropertyResult> open{{.kind = inquiry.check.kind, .name = inquiry.check.name}};
  CheckOptions options = context_.options;
  Outcome outcome = run_on(inquiry.model, options, open, search);
  PropertyResult& property = outcome.properties.front();
  if (property.trace && !property.trace->path.loop && !property.trace->shortest && file_.partition.empty()) {
    options.shortest = true;
    if (Outcome again = run_on(inquiry.model, options, open, search); again.properties.front().trace)
      property = std::move(again.properties.front());
  }
  for (SearchReport& report : outcome.searches) report.name = inquiry.search_name();
  property.search = inquiry.search_name();
  if (property.trace) explain_run(inquiry, property);
  if (property.verdict != Verdict::holds || !inquiry.if_never_triggered) return outcome;
  if (outcome.coverage.at(triggered) == 0) {
    context_.session.warn(*inquiry.if_never_triggered);
    // A precondition has been evaluated, and claims nothing of these runs. A pattern has seen nothing.
    if (inquiry.check.name != requirement::precondition)
      leave_unknown(property, inquiry.if_never_triggered->message,
                    "`trawl simulate --show messages` shows the model's events.");
  }
  if (outcome.coverage.at(overflowed) != 0)
    leave_unknown(
        property, inquiry.if_overflowed,
        "Give the pair a higher `upto N`. If one request is sent again, declare a `repeated pair`.");
  return outcome;
}

Outcome Auditor::decide_requirement(const std::string& name) const {
  Outcome all{{{.kind = name, .name = name, .verdict = Verdict::holds}}};
  for (const Inquiry& inquiry : inquiries_) {
    if (inquiry.check.name != name) continue;
    Outcome one = decide(inquiry);
    PropertyResult& worst = all.properties.front();
    PropertyResult& own = one.properties.front();
    if (own.verdict == Verdict::violated && worst.verdict == Verdict::violated)
      worst.message += "; " + own.message;
    else if (own.verdict > worst.verdict)
      worst = std::move(own);
    else if (worst.verdict == Verdict::holds)
      worst.text += (worst.text.empty() ? "" : ", ") + own.text;
    all.searches.insert(all.searches.end(), one.searches.begin(), one.searches.end());
  }
  return all;
}

Outcome Auditor::decide_formula(const TemporalCheck& check) const {
  if (file_.partition.empty()) return trawl::decide(check, context_);
  TemporalGoal goal = goal_of(check, context_.model);
  goal.is_written = false;
  return run_on(concrete_, context_.options, {{.kind = check.kind, .name = check.name}},
                [&](const CheckContext& context) { return decide_goal(check, goal, context); });
}

const Inquiry* Auditor::inquiry_for(const PropertyResult& stored) const {
  const auto found = std::ranges::find_if(inquiries_, [&](const Inquiry& inquiry) {
    return inquiry.check.kind == stored.kind && inquiry.part == stored.trace->variant;
  });
  return found == inquiries_.end() ? nullptr : &*found;
}

std::shared_ptr<const Model> Auditor::model_of(const PropertyResult& stored) const {
  const Inquiry* const inquiry = inquiry_for(stored);
  return inquiry != nullptr
             ? interpreted_model(context_.session, inquiry->model, judging_request(inquiry->goal))
             : interpreted_model(context_.session, concrete_,
                                 {.claim = stored.trace->claim, .temporal = stored.trace->temporal});
}

std::optional<PropertyResult> Auditor::judge_stored(PropertyResult stored) const {
  const Inquiry* const inquiry = inquiry_for(stored);
  if (inquiry == nullptr) return {};
  judge(inquiry->goal, stored);
  explain_run(*inquiry, stored);
  return stored;
}

}  // namespace trawl::audit
