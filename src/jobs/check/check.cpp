#include "jobs/check/check.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/process.hpp"
#include "jobs/check/check_folder.hpp"
#include "jobs/check/language_checks.hpp"
#include "jobs/check/record.hpp"
#include "jobs/check/safety.hpp"
#include "jobs/check/temporal.hpp"
#include "jobs/check/trails.hpp"
#include "jobs/common/fatal_warnings.hpp"
#include "jobs/common/interrupt.hpp"
#include "jobs/common/own_model.hpp"
#include "report/text.hpp"

namespace trawl {
namespace {

void require_expected_names(const CheckContext& context, const std::vector<PlannedSearch>& plan) {
  const CheckOptions& options = context.options;
  std::vector<PropertyResult> checked;
  for (const PlannedSearch& search : plan)
    checked.insert(checked.end(), search.properties.begin(), search.properties.end());
  // Every search reports the assertions and errors that it meets.
  for (const PropertyResult& property : safety_properties(options, context.specification().terms()))
    if (property.kind != "deadlock" && std::ranges::count(checked, property.name, &PropertyResult::name) == 0)
      checked.push_back(property);
  for (const std::string& name : options.expected) {
    if (std::ranges::any_of(checked, [&](const PropertyResult& property) { return goes_by(property, name); }))
      continue;
    throw InputError(fmt::format("--expect names '{}', which is not being checked", name),
                     "the properties are " + names_of(checked));
  }
}

Outcome without_search(const PlannedSearch& search, engine::Stop stop, const Session& session) {
  Outcome outcome{.properties = search.properties};
  for (PropertyResult& property : outcome.properties) conclude(property, {.stop = stop}, session);
  return outcome;
}

/// A later search may still meet an assertion or error that is unknown so far. Its name goes to `unspoken`,
/// and its verdict is printed when that is final.
void take_outcome(Session& session, Outcome outcome, bool is_last, std::vector<std::string>& unspoken) {
  Result& result = session.result();
  for (PropertyResult& property : outcome.properties) {
    const bool may_change = !is_last && property.verdict == Verdict::unknown &&
                            (property.kind == "assertion" || property.kind == "error");
    if (!may_change) {
      session.announce(std::move(property));
    } else if (std::ranges::count(result.properties, property.name, &PropertyResult::name) == 0) {
      unspoken.push_back(property.name);
      result.properties.push_back(std::move(property));
    }
  }
  result.searches.insert(result.searches.end(), outcome.searches.begin(), outcome.searches.end());
  if (outcome.unreached) result.unreached = std::move(outcome.unreached);
}

/// Whether a property is unknown for another reason than a violation that ended its search or hides the rest.
bool leaves_doubt(const Outcome& outcome) {
  const bool was_stopped =
      std::ranges::count(outcome.searches, SearchEnd::violation, &SearchReport::stop) > 0;
  const auto hides_rest = [&](const PropertyResult& property) {
    return property.verdict == Verdict::violated && (was_stopped || property.kind == "error");
  };
  return std::ranges::none_of(outcome.properties, hides_rest) &&
         std::ranges::count(outcome.properties, Verdict::unknown, &PropertyResult::verdict) > 0;
}

int judge_expectations(Session& session, const std::vector<std::string>& expected, bool is_cut_short) {
  std::string surprises;
  for (const PropertyResult& property : session.result().properties) {
    const bool meant =
        std::ranges::any_of(expected, [&](const std::string& name) { return goes_by(property, name); });
    if (property.verdict == Verdict::violated && !meant)
      surprises += fmt::format("; {} is violated", property.name);
  }
  for (const std::string& name : expected) {
    const bool met = std::ranges::any_of(session.result().properties, [&](const PropertyResult& property) {
      return goes_by(property, name) && property.verdict == Verdict::violated;
    });
    if (!met) surprises += fmt::format("; no violation of {} was found", name);
  }
  // A search that was cut short, or proves nothing, may have missed a violation that is not meant.
  const bool is_open = surprises.empty() && is_cut_short;
  if (is_open)
    for (const PropertyResult& property : session.result().properties)
      if (property.verdict == Verdict::unknown) surprises += fmt::format("; {} is unknown", property.name);
  Console& console = session.console();
  session.result().extra.emplace_back("as_expected", surprises.empty());
  if (is_open && !surprises.empty()) session.result().extra.emplace_back("expectations_open", true);
  // A violation that was meant must not turn a CI run red.
  session.result().test_suites = {{"trawl check",
                                   {{session.result().model, "expectations", 0,
                                     surprises.empty() ? JunitCase::End::passed
                                     : is_open         ? JunitCase::End::error
                                                       : JunitCase::End::failure,
                                     "not as expected" + surprises}}}};
  console.print(surprises.empty() ? fmt::format("\n{}\n", console.paint(Tone::good, "As expected."))
                                  : fmt::format("\n{}{}.\n", console.paint(Tone::bad, "Not as expected:"),
                                                printable(surprises.substr(1))));
  return surprises.empty() ? exit_code::holds : is_open ? exit_code::unknown : exit_code::violated;
}

void present(Session& session, const CheckOptions& options) {
  const Result& result = session.result();
  // A prepared model may differ from its files, on which a replay would run.
  const bool kept = options.model.prepared.empty() && keep_as_latest(result);
  const std::string& json = session.options().json;
  print_details(
      session.console(), result,
      [&](const PropertyResult& property) {
        std::vector<std::string> words = command_on_model("replay", result.model);
        if (!json.empty()) words.push_back(json);
        words.insert(words.end(), {"--property", property.name});
        if (options.model.read.allow_c) words.emplace_back("--allow-c");
        return kept || !json.empty() ? shell_quoted(words) : "";
      },
      options.view);
}

}  // namespace

void explain_limits(const CheckTerms& terms, Outcome& outcome) {
  if (terms.gave_up.empty() ||
      std::ranges::count(outcome.searches, SearchEnd::step_limit, &SearchReport::stop) == 0)
    return;
  for (PropertyResult& property : outcome.properties) {
    if (property.verdict != Verdict::unknown) continue;
    property.reason = terms.gave_up;
    property.advice = {terms.gave_up_advice};
  }
}

void require_consistent(const CheckOptions& options) {
  if (options.checkpoint_every && options.checkpoint.empty())
    throw InputError("--checkpoint-every needs --checkpoint DIR");
  if (options.selection.liveness && !options.selection.fair_labels.empty())
    throw InputError("--strongly-fair does not apply to --liveness", "check the chart in a run of its own");
  if (options.syntax_only && !options.expected.empty())
    throw InputError("--syntax-only gives no verdict that --expect could judge");
}

ModelOptions model_to_check(const CheckOptions& options) {
  ModelOptions model = options.model;
  const Selection& selection = options.selection;
  model.amend_key =
      Json(Json::Array{selection.formulas, selection.invariants, selection.claim_files}).compact();
  if (!selection.fair_labels.empty()) model.amend_key += Json(selection.fair_labels).compact();
  if (!selection.reach_conditions.empty()) model.amend_key += Json(selection.reach_conditions).compact();
  if (!selection.assert_files.empty())
    model.amend_key += Json(Json::Array{selection.assert_files, selection.observed,
                                        selection.instances.value_or(0), selection.liveness})
                           .compact();
  model.amend = [selection](ReadOptions& read) {
    for (OutsideText& text : outside_texts(selection)) read.outside.push_back(std::move(text));
    for (const ObserverChecks* const observers : observer_checks())
      for (OutsideText& text : observers->attachments(selection)) read.outside.push_back(std::move(text));
  };
  return model;
}

int run_check(Session& session, const CheckOptions& given) {
  CheckOptions options = given;
  require_consistent(options);
  catch_interrupts();
  const LoadedModel model = load_model(session, model_to_check(options));
  if (!options.checkpoint.empty() && !options.syntax_only)
    options.edition = CheckFolder::edition_in(session, options.checkpoint);
  const CheckContext context{session, model, options};
  const std::vector<PlannedSearch> plan = plan_searches(context);
  require_expected_names(context, plan);
  refuse_fatal_warnings(session);
  if (!options.trail_file.empty()) require_trails(context);
  if (options.syntax_only) {
    if (model.language->is_preprocessed) (void)interpreted_model(session, *model.specification);
    session.result().judged = false;
    session.console().print(fmt::format("{}: no errors in the text\n", printable(session.result().model)));
    return exit_code::holds;
  }

  session.result().extra.emplace_back("input", input_record(model));
  std::optional<CheckFolder> saved;
  if (!options.checkpoint.empty()) saved.emplace(context, plan);
  std::vector<std::string> unspoken;
  bool interrupted = false;
  bool is_cut_short = false;
  for (std::size_t index = 0; index < plan.size(); ++index) {
    const PlannedSearch& search = plan[index];
    const bool is_free = index == 0 || (saved && saved->is_settled(index));
    const engine::Stop stop = is_free ? engine::Stop::none : session.stop_due();
    Outcome outcome = stop != engine::Stop::none ? without_search(search, stop, session)
                      : saved                    ? saved->decide(index, search.run)
                                                 : search.run();
    interrupted = interrupted || stop == engine::Stop::interrupted ||
                  std::ranges::count(outcome.searches, SearchEnd::interrupted, &SearchReport::stop) > 0;
    is_cut_short = is_cut_short || stop != engine::Stop::none || leaves_doubt(outcome) ||
                   !std::ranges::all_of(outcome.searches, &SearchReport::is_settled);
    explain_limits(model.specification->terms(), outcome);
    take_outcome(session, std::move(outcome), index + 1 == plan.size(), unspoken);
  }
  for (const PropertyResult& property : session.result().properties)
    if (property.verdict == Verdict::unknown && std::ranges::count(unspoken, property.name) > 0)
      print_verdict(session.console(), property);
  if (session.is_root()) {
    present(session, options);
    write_trail(context);
  }
  if (interrupted && saved) return saved->has_lost_work() ? exit_code::failure : exit_code::resumable;
  if (!options.expected.empty()) return judge_expectations(session, options.expected, is_cut_short);
  return exit_code::of(session.result().verdict());
}

void prepare_check(Session& session, CheckOptions options) {
  RunOptions run{.search = {.threads = 1, .max_states = 1}, .backend = Backend::interpreter, .silent = true};
  if (session.options().backend != Backend::interpreter) run.backend = Backend::native;
  options.trail_file.clear();
  options.checkpoint.clear();
  options.checkpoint_every.reset();
  require_consistent(options);
  Session trial("check", run, session.exchange());
  const LoadedModel model = load_model(trial, model_to_check(options));
  const CheckContext context{trial, model, options};
  const std::vector<PlannedSearch> plan = plan_searches(context);
  require_expected_names(context, plan);
  // This compiles what a replay needs, and each search's first level what that search needs.
  if (model.language->is_preprocessed) (void)interpreted_model(trial, *model.specification);
  for (const Diagnostic& warning : trial.result().warnings) session.warn(warning);
  if (options.syntax_only) return;
  for (const PlannedSearch& search : plan) (void)search.run();
}

}  // namespace trawl
