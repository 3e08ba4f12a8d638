#include "jobs/check/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "jobs/check/check.hpp"
#include "jobs/check/language_checks.hpp"
#include "jobs/check/record.hpp"
#include "jobs/check/safety.hpp"
#include "jobs/check/temporal_goal.hpp"
#include "jobs/check/trails.hpp"
#include "model/step_warnings.hpp"
#include "report/envelope.hpp"

namespace trawl {
namespace {

constexpr std::size_t largest_result_file = std::size_t{16} << 30;

PropertyResult pick_counterexample(const Json& result, const ReplayOptions& options, const Place& place) {
  std::vector<PropertyResult> violated;
  for (Result stored = result_from(result); PropertyResult & property : stored.properties)
    if (property.trace && (property.verdict == Verdict::violated || property.kind == temporal_kind::reach))
      violated.push_back(std::move(property));
  std::ranges::stable_sort(violated, std::greater(), &PropertyResult::verdict);
  if (violated.empty())
    throw InputError(Diagnostic{.place = place, .message = "the result has no counterexample"});
  if (options.property.empty()) return violated.front();
  for (const PropertyResult& property : violated)
    if (goes_by(property, options.property)) return property;
  throw InputError(
      Diagnostic{.place = place,
                 .message = fmt::format("the result has no counterexample for '{}'", options.property),
                 .hint = "it has one for " + names_of(violated)});
}

int present_replay(const CheckContext& context, PropertyResult property) {
  Session& session = context.session;
  const TraceView& view = context.options.view;
  if (!context.options.trail_file.empty()) require_trails(context);
  session.result().extra.emplace_back("input", input_record(context.model));
  Console& console = session.console();
  print_trace(console, *property.trace, view);
  warn_along(session, *property.trace);
  if (view.show == Show::output) {
    session.result().properties.push_back(std::move(property));
  } else {
    for (const std::string& sentence : property.advice) console.print(printable(sentence) + '\n');
    session.announce(std::move(property));
  }
  write_trail(context);
  return exit_code::of(session.result().verdict());
}

int replay_trail(Session& session, const ReplayOptions& options, std::string_view text) {
  CheckOptions check{.model = options.model,
                     .selection = options.selection,
                     .view = options.view,
                     .trail_file = options.trail_file};
  if (!options.property.empty()) check.selection.properties = {options.property};
  const LoadedModel model = load_model(session, model_to_check(check));
  const CheckContext context{session, model, check};
  try {
    return present_replay(context, read_trail(context, options.result_file, text));
  } catch (const TraceMismatch& mismatch) {
    throw InputError(
        Diagnostic{.place = {options.result_file},
                   .message = fmt::format("the trail does not fit the model: {}", mismatch.what()),
                   .hint = "give the same -D options as when it was made, and any --invariant, --reach or "
                           "--ltl that it is for"});
  }
}

}  // namespace

void warn_along(Session& session, const Trace& trace) {
  const std::unique_ptr<Describer> describer = trace.model->describer();
  auto* const critic = dynamic_cast<StepWarnings*>(describer.get());
  if (critic == nullptr) return;
  for (const Diagnostic& warning : critic->initial_warnings()) session.warn(warning);
  Walker walker(*trace.model);
  walker.take(trace.path.initial);
  std::set<std::pair<std::string, std::uint32_t>> lines;
  for (const std::uint32_t choice : trace.path.choices) {
    for (Diagnostic& warning : critic->warnings(walker.state(), choice)) {
      if (!lines.emplace(warning.place.file, warning.place.line).second) continue;
      warning.message = fmt::format("in step {}, {}", walker.steps() + 1, warning.message);
      session.warn(warning);
    }
    walker.take(choice);
  }
}

int run_replay(Session& session, const ReplayOptions& options) {
  const std::string& model_path = options.model.read.paths.at(0);
  session.result().model = model_path;
  const bool latest = options.result_file.empty();
  const Place place{latest ? model_path : options.result_file};

  std::string text =
      read_text_file(latest ? latest_result_file(model_path) : options.result_file, largest_result_file);
  if (is_trail(options.result_file, text)) return replay_trail(session, options, text);
  if (!options.selection.is_default())
    throw InputError("--invariant, --reach and --ltl are for a trail", "a result records its own properties");

  CheckOptions check{.model = options.model, .view = options.view, .trail_file = options.trail_file};
  PropertyResult property;
  try {
    const Json stored = parse_envelope(std::exchange(text, {}));
    property = pick_counterexample(stored, options, place);
    apply_input_record(stored["input"], check.model);
  } catch (const JsonError& error) {
    throw InputError(Diagnostic{.place = place,
                                .message = fmt::format("cannot read the result: {}", error.what()),
                                .hint = "replay takes a file that `trawl check --json FILE` wrote"});
  }

  const LoadedModel model = load_model(session, check.model);
  check.fair = property.trace->fair;
  const CheckContext context{session, model, check};
  const LanguageChecks& language = checks_of(model);
  try {
    std::optional<PropertyResult> own = recall_observed(context, property);
    if (!own) {
      property.trace->model = language.trace_model(context, property);
      own = language.judge_own_run(context, property);
    }
    if (own)
      property = std::move(*own);
    else if (const std::optional<Failure> failure = failure_of_kind(property.kind))
      property.message = replay_to_failure(*property.trace->model, property.trace->path, *failure);
    else
      property = judge_run(context, property);
  } catch (const TraceMismatch& mismatch) {
    throw InputError(Diagnostic{.place = place,
                                .message = fmt::format("the counterexample for {} does not fit the model: {}",
                                                       property.name, mismatch.what()),
                                .hint = "if the model has changed since, check it again"});
  }
  if (property.kind != temporal_kind::reach) property.verdict = Verdict::violated;
  return present_replay(context, std::move(property));
}

}  // namespace trawl
