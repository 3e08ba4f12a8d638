#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "jobs/check/temporal.hpp"

namespace trawl {

/// One search, or one procedure of several, and the properties that it is to decide.
struct PlannedSearch {
  std::string name;
  /// Their kinds and names. `--property` and `--expect` know them by name.
  std::vector<PropertyResult> properties;
  /// Collective. A Trace's model must be what LanguageChecks::trace_model() gives: a checkpoint and `replay`
  /// keep no more of it.
  std::function<Outcome()> run;
  bool by_default = true;  ///< it runs when nothing is selected
  bool is_safety = false;  ///< `--safety` selects it, and the usual search for safety is left out
  std::string setting;     ///< beside the name and the options, what a checkpoint must have been made with
};

/// What a language adds to `check`.
class LanguageChecks {
 public:
  virtual ~LanguageChecks() = default;

  /// All of its own checks, in the order in which they run; those that are not selected are dropped. Throws
  /// InputError for options that the language refuses. The context outlives the plan.
  [[nodiscard]] virtual std::vector<PlannedSearch> plan(const CheckContext& /*context*/) const { return {}; }

  /// Collective. Decides a formula or a claim.
  [[nodiscard]] virtual Outcome decide_temporal(const TemporalCheck& check,
                                                const CheckContext& context) const {
    return decide(check, context);
  }

  /// Collective. The model of a trace that was stored. Throws TraceMismatch.
  [[nodiscard]] virtual std::shared_ptr<const Model> trace_model(const CheckContext& context,
                                                                 PropertyResult stored) const {
    // A search for cycles may have taken edges that other searches do not ask for.
    return interpreted_model(
        context.session, context.specification(),
        {.actors = true, .claim = stored.trace->claim, .temporal = stored.trace->temporal, .cycles = true});
  }

  /// For `replay`: a stored counterexample, whose Trace::model is set, with the words for it. Nothing if its
  /// kind is not one of the language's. Throws TraceMismatch unless the run shows the fault.
  [[nodiscard]] virtual std::optional<PropertyResult> judge_own_run(const CheckContext& /*context*/,
                                                                    const PropertyResult& /*stored*/) const {
    return {};
  }
};

/// What a language adds to `check` when its files watch the models of any language.
class ObserverChecks {
 public:
  virtual ~ObserverChecks() = default;

  /// The files and options that the selection brings to the model. It runs on the rank that reads.
  [[nodiscard]] virtual std::vector<OutsideText> attachments(const Selection& selection) const = 0;
  /// The searches for the attachments that the model was read with.
  [[nodiscard]] virtual std::vector<PlannedSearch> plan(const CheckContext& context) const = 0;
  /// A stored counterexample, with its model and message. Nothing if none of these searches has found it.
  /// Throws TraceMismatch.
  [[nodiscard]] virtual std::optional<PropertyResult> recall(const CheckContext& context,
                                                             PropertyResult stored) const = 0;
};

[[nodiscard]] const LanguageChecks& checks_of(const LoadedModel& model);
/// Those of all toolkits.
[[nodiscard]] std::vector<const ObserverChecks*> observer_checks();
/// ObserverChecks::recall(), of the first that knows the counterexample.
[[nodiscard]] std::optional<PropertyResult> recall_observed(const CheckContext& context,
                                                            const PropertyResult& stored);

/// The searches that the selection stands for. Throws InputError for a name that the model does not have.
[[nodiscard]] std::vector<PlannedSearch> plan_searches(const CheckContext& context);

}  // namespace trawl
