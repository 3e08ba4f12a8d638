#include "jobs/check/trails.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/file_guard.hpp"
#include "base/files.hpp"
#include "jobs/check/questions.hpp"
#include "jobs/check/safety.hpp"
#include "jobs/check/temporal_judge.hpp"
#include "model/spin_trail.hpp"

namespace trawl {
namespace {

const TrailTranslator& translator_of(const Model& model) {
  const auto* const translator = dynamic_cast<const TrailTranslator*>(&model);
  if (translator == nullptr)
    throw InputError("SPIN's trails are for Promela models and their own properties");
  return *translator;
}

/// A trail does not say what is wrong with its run, so each property that it could be for is tried.
class TrailJudge {
 public:
  TrailJudge(const CheckContext& context, SpinTrail trail) : context_(context), trail_(std::move(trail)) {}

  PropertyResult run() {
    const Specification& specification = context_.specification();
    const std::string claim = translator_of(*model_for({})).claim_of(trail_, context_.model.sources);
    std::vector<TemporalCheck> checks;
    if (specification.property(claim)) checks.push_back({temporal_kind::claim, claim});
    // pan ends a trail at the model's own failure, also beside a claim.
    if (!trail_.loop && !ends_in_claim()) {
      const Request request =
          checks.empty() ? Request() : judging_request(goal_of(checks.front(), context_.model));
      if (std::optional<PropertyResult> failure = as_failure(request)) return *failure;
    }
    if (!context_.options.selection.is_default())
      for (const TemporalCheck& check : plan_temporal(context_)) checks.push_back(check);
    if (trail_.loop && !trail_.claim && specification.named_atom(standard_atom::accepting))
      checks.push_back({temporal_kind::acceptance, temporal_kind::acceptance});
    // pan looks for cycles without progress by a claim of its own.
    if (trail_.loop && claim.empty())
      checks.push_back({temporal_kind::non_progress, temporal_kind::non_progress});
    for (const TemporalCheck& check : checks)
      if (std::optional<PropertyResult> violation = as_violation(check)) return *violation;
    throw TraceMismatch(objection_);
  }

 private:
  std::shared_ptr<const Model> model_for(const Request& request) {
    return interpreted_model(context_.session, context_.specification(), request);
  }

  Trace trace_for(const Request& request) {
    Trace trace{.model = model_for(request), .temporal = request.temporal, .claim = request.claim};
    trace.path = translator_of(*trace.model).path_of(trail_, context_.model.sources);
    return trace;
  }

  std::optional<PropertyResult> as_failure(const Request& request) {
    const Trace trace = trace_for(request);
    for (const auto& [fault, failure] : {std::pair{engine::Fault::assertion, Failure::assertion},
                                         {engine::Fault::error, Failure::error},
                                         {engine::Fault::deadlock, Failure::deadlock}}) {
      if (trail_.claim && fault == engine::Fault::deadlock) continue;
      try {
        // The trail may have passed other assertions that fail, as under `pan -A`.
        PropertyResult property = safety_properties({}).at(static_cast<std::size_t>(fault));
        property.message = replay_to_failure(*trace.model, trace.path, failure);
        property.verdict = Verdict::violated;
        property.trace = trace;
        return property;
      } catch (const TraceMismatch&) {
        // It ends in something else.
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool ends_in_claim() const {
    return trail_.claim && !trail_.entries.empty() && trail_.entries.back().pid == 0;
  }

  std::optional<PropertyResult> as_violation(const TemporalCheck& check) {
    const TemporalGoal goal = goal_of(check, context_.model);
    PropertyResult property{
        .kind = check.kind, .name = check.name, .text = goal.text, .trace = trace_for(judging_request(goal))};
    Path& path = property.trace->path;
    // SPIN's claim may have gone on for a few steps after the model stopped.
    for (const bool stands_still : {false, true}) {
      if (stands_still && path.loop) break;
      if (stands_still) path.loop = static_cast<std::uint32_t>(path.choices.size());
      try {
        judge(goal, property);
        answer_reach(property);
        return property;
      } catch (const TraceMismatch& mismatch) {
        if (!stands_still) objection_ = fmt::format("for {}, {}", check.name, mismatch.what());
      }
    }
    return std::nullopt;
  }

  const CheckContext& context_;
  const SpinTrail trail_;
  std::string objection_ = "it is a run of the model, but ends in no failure";
};

}  // namespace

void require_trails(const CheckContext& context) {
  const std::shared_ptr<const Model> model = interpreted_model(context.session, context.specification());
  const TrailTranslator& translator = translator_of(*model);
  if (!context.options.selection.assert_files.empty())
    throw InputError("--trail cannot be combined with --assert");
  context.session.on_root([&] { return translator.require_spin(context.model.sources), ""; });
}

void write_trail(const CheckContext& context) {
  const std::string& path = context.options.trail_file;
  const PropertyResult* chosen = nullptr;
  for (const PropertyResult& property : context.session.result().properties)
    if (property.trace && (chosen == nullptr || property.verdict > chosen->verdict)) chosen = &property;
  if (chosen == nullptr || !may_write(path)) return;
  // An assertion that a claim's search has met is part of that claim's run.
  const std::string& property = chosen->search.empty() ? chosen->name : chosen->search;
  try {
    const Trace& trace = *chosen->trace;
    write_file(path,
               translator_of(*trace.model).trail_of(trace.path, property, context.model.sources).to_text());
    context.session.console().remark(
        fmt::format("{} has the trail for {}.\n", printable(path), printable(chosen->name)));
  } catch (const std::runtime_error& error) {
    // The verdicts must not be lost over this.
    context.session.warn(
        {.place = {path}, .message = fmt::format("the trail was not written: {}", error.what())});
  }
}

bool is_trail(const std::string& path, std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\n");
  if (first == std::string_view::npos) return path.ends_with(".trail");
  return text[first] != '{' && (path.ends_with(".trail") || text.find_first_of("-0123456789") == first);
}

PropertyResult read_trail(const CheckContext& context, const std::string& path, std::string_view text) {
  return TrailJudge(context, SpinTrail::parse(text, path)).run();
}

}  // namespace trawl
