#include "toolkits/msc/chart_checks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.hpp"
#include "jobs/check/safety.hpp"
#include "jobs/check/temporal_judge.hpp"
#include "jobs/common/cache.hpp"
#include "jobs/common/outputs.hpp"
#include "lang/msc/text/parse.hpp"
#include "toolkits/msc/chart_observer.hpp"

namespace trawl::msc {
namespace {

constexpr const char* assert_kind = "assert";
constexpr const char* liveness_kind = "liveness";

std::string liveness_name(const Chart& chart) { return chart.name + ".liveness"; }

struct Assertions {
  explicit Assertions(const LoadedModel& model) {
    std::vector<Sources::File> files;
    bool is_narrowed = false;
    for (const OutsideText& given : model.sources.options.outside) {
      if (given.owner != attachment_owner) continue;
      if (given.name == "file") files.push_back({given.origin, given.text});
      if (given.name == "instances") settings.instances = std::stoull(given.text);
      liveness = liveness || given.name == "liveness";
      if (given.name != "observe") continue;
      is_narrowed = true;
      settings.events.add(given.text);
    }
    if (!is_narrowed)
      settings.events = {
          true, !model.language->has_labels ? std::vector<std::string>{"*"} : std::vector<std::string>()};
    charts = parse(files);
  }

  [[nodiscard]] std::shared_ptr<ObservedSpecification> observing(const LoadedModel& model, const Chart& chart,
                                                                 bool for_liveness) const {
    return std::make_shared<ObservedSpecification>(
        model.specification, chart,
        ObservedSpecification::Settings{settings.events, settings.instances, for_liveness});
  }

  std::vector<Chart> charts;
  ObservedSpecification::Settings settings;
  bool liveness = false;
};

TemporalGoal liveness_goal(const Chart& chart) {
  using logic::Op;
  const auto ends = [](AtomId turn) {
    return apply(Op::always, apply(Op::eventually, apply(Op::negation, logic::atom(turn))));
  };
  return {.place = chart.place,
          .formula = apply(Op::conjunction, ends(0), ends(1)),
          .temporal = false,
          .is_written = false,
          .endless_only = true};
}

std::string liveness_message(const Chart& chart) {
  return "an instance of " + chart.name + " stays unfinished for ever";
}

void explain_overflow(PropertyResult& property, const SearchReport& search) {
  if (property.verdict != Verdict::unknown || search.stop != SearchEnd::step_limit) return;
  property.reason = "more keys are live at once than --instances allows, or one step is too long";
  property.advice = {"Raise --instances."};
}

void add_scenario(const CheckContext& context, const ObservedSpecification& observed,
                  PropertyResult& property) {
  const std::string text = observed.scenario(*property.trace->model, property.trace->path);
  const std::string& wanted = context.options.scenario_file;
  const std::string path = context.session.on_root([&] {
    if (wanted.empty()) return Cache("scenarios").keep(content_key(text) + ".scn", text).value_or("");
    write_file(wanted, with_checksum(text, OutputKind::scenarios));
    return wanted;
  });
  property.extra = {{"scenario", text}, {"scenario_file", path}};
  if (!path.empty()) property.advice.push_back("`trawl validate " + path + "` reproduces it.");
}

void report_idle_rules(Session& session, const Chart& chart, const std::vector<std::uint8_t>& fired,
                       PropertyResult& property) {
  Json::Array idle;
  for (std::size_t rule = 0; rule < chart.rules.size(); ++rule)
    if (fired[rule] == 0)
      idle.emplace_back(
          Json::Object{{"file", chart.rules[rule].place.file}, {"line", chart.rules[rule].place.line}});
  std::string lines;
  for (const Json& rule : idle) lines += (lines.empty() ? "" : ", ") + rule["line"].compact();
  if (idle.size() == chart.rules.size()) {
    session.warn(
        {.place = chart.place,
         .message = "no rule of " + chart.name + " ever fires, so it is met only vacuously",
         .hint = "the binding is probably wrong; `trawl simulate --show messages` shows the model's events"});
    if (!only_forbids(chart)) {
      property.verdict = Verdict::unknown;
      property.reason = "nothing was judged, as no event of the model fires a rule";
    }
  } else if (!idle.empty()) {
    property.text = "no run fires the rules on lines: " + lines;
  }
  property.extra.emplace_back("unfired", std::move(idle));
}

Outcome decide_safety(const CheckContext& context, const Assertions& assertions, const Chart& chart) {
  using engine::Fault;
  Session& session = context.session;
  const auto observed = assertions.observing(context.model, chart, false);
  const Request request = context.request();
  const std::unique_ptr<Model> model = observed->build(request);
  SearchRun run(session, *model, chart.name);
  run.options().reactions[Fault::assertion] = run.options().reactions[Fault::error] =
      engine::Reaction::report;
  run.options().reactions[Fault::deadlock] = engine::Reaction::ignore;
  run.options().keep_going = context.options.keep_going;
  context.configure(run.options());
  const engine::SearchResult found = engine::search(*model, session.exchange(), run.options());

  Outcome outcome{.searches = {run.finish(found)}};
  PropertyResult property{.kind = assert_kind, .name = chart.name, .search = chart.name};
  conclude(property, found, session);
  explain_overflow(property, outcome.searches.front());
  for (const Fault fault : {Fault::assertion, Fault::error, Fault::violation}) {
    const std::optional<engine::Finding>& finding = found.findings[fault];
    if (!finding) continue;
    try {
      const std::optional<Path> path = model->confirm(finding->path);
      if (!path) throw TraceMismatch("it is no run of the full model");
      Trace trace{interpreted_model(session, *observed), *path,
                  finding->shortest && keeps_lengths(request.reductions)};
      trace.variant = chart.name;
      if (fault == Fault::error)
        property = {
            .kind = assert_kind, .name = chart.name, .reason = "a run-time error hides what comes after it"};
      if (fault != Fault::violation) {
        outcome.properties.push_back(safety_violation(fault, std::move(trace)));
        continue;
      }
      // If no step violates the chart, the expiry of its timers does.
      trace.path.choices.push_back(0);
      trace.path = up_to(*trace.model, trace.path, edge_flag::violation);
      property = {assert_kind, chart.name, Verdict::violated, "",
                  replay_to_failure(*trace.model, trace.path, Failure::violation)};
      property.trace = std::move(trace);
      add_scenario(context, *observed, property);
    } catch (const TraceMismatch& mismatch) {
      property = unconfirmed(assert_kind, chart.name, mismatch.what());
    }
  }
  if (property.verdict == Verdict::holds) report_idle_rules(session, chart, found.coverage, property);
  outcome.properties.insert(outcome.properties.begin(), std::move(property));
  return outcome;
}

Outcome decide_liveness(const CheckContext& context, const Assertions& assertions, const Chart& chart) {
  const LoadedModel observed{context.model.language, {}, assertions.observing(context.model, chart, true)};
  Outcome outcome = decide_goal({liveness_kind, liveness_name(chart)}, liveness_goal(chart),
                                {context.session, observed, context.options});
  // The search for failures has reported the model's own faults.
  outcome.properties.resize(1);
  PropertyResult& property = outcome.properties.front();
  explain_overflow(property, outcome.searches.front());
  if (property.trace) property.message = liveness_message(chart);
  if (property.trace) property.trace->variant = chart.name;
  return outcome;
}

class ChartChecks : public ObserverChecks {
 public:
  std::vector<OutsideText> attachments(const Selection& selection) const override;
  std::vector<PlannedSearch> plan(const CheckContext& context) const override;
  std::optional<PropertyResult> recall(const CheckContext& context, PropertyResult stored) const override;
};

std::vector<OutsideText> ChartChecks::attachments(const Selection& selection) const {
  std::vector<OutsideText> texts;
  const auto add = [&texts](const char* name, std::string text, std::string origin = "<--assert>") {
    texts.push_back(OutsideText::attach(attachment_owner, name, std::move(text), std::move(origin)));
  };
  for (const std::string& path : selection.assert_files) add("file", read_text_file(path), path);
  for (const std::string& source : selection.observed) add("observe", source);
  if (selection.instances) add("instances", std::to_string(*selection.instances));
  if (selection.liveness) add("liveness", "");
  if (selection.assert_files.empty() && !texts.empty())
    throw InputError("--observe, --instances and --liveness go with --assert");
  return texts;
}

std::vector<PlannedSearch> ChartChecks::plan(const CheckContext& context) const {
  const auto assertions = std::make_shared<const Assertions>(context.model);
  std::vector<PlannedSearch> plan;
  if (!context.options.scenario_file.empty() && assertions->charts.size() != 1)
    throw InputError("--scenario goes with --assert, and one assertion");
  for (const Chart& chart : assertions->charts) {
    chart.refuse_externs();
    if (chart.bindings.empty())
      throw InputError({.place = chart.place,
                        .message = chart.name + " has no bind block",
                        .hint = "add one, or name its file with a second --assert"});
    static_cast<void>(assertions->observing(context.model, chart, false));
    for (const Diagnostic& warning : chart.warnings) context.session.warn(warning);
    plan.push_back({chart.name, {{.kind = assert_kind, .name = chart.name}}, [assertions, &context, &chart] {
                      return decide_safety(context, *assertions, chart);
                    }});
    if (assertions->liveness)
      plan.push_back(
          {liveness_name(chart),
           {{.kind = liveness_kind, .name = liveness_name(chart)}},
           [assertions, &context, &chart] { return decide_liveness(context, *assertions, chart); }});
  }
  return plan;
}

std::optional<PropertyResult> ChartChecks::recall(const CheckContext& context, PropertyResult stored) const {
  const Assertions assertions(context.model);
  const Index index = index_of(assertions.charts, stored.trace->variant);
  if (index == none) return {};
  const Chart& chart = assertions.charts[index];
  const bool is_liveness = stored.kind == liveness_kind;
  const auto observed = assertions.observing(context.model, chart, is_liveness);
  stored.trace->model = interpreted_model(context.session, *observed,
                                          is_liveness ? judging_request(liveness_goal(chart)) : Request());
  if (is_liveness) judge(liveness_goal(chart), stored);
  stored.message = is_liveness ? liveness_message(chart)
                               : replay_to_failure(*stored.trace->model, stored.trace->path,
                                                   failure_of_kind(stored.kind).value_or(Failure::violation));
  return stored;
}

}  // namespace

const ObserverChecks& chart_checks() {
  static const ChartChecks checks;
  return checks;
}

}  // namespace trawl::msc
