#include "jobs/check/temporal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "base/units.hpp"
#include "engine/cycles/cycles.hpp"
#include "jobs/check/assumptions.hpp"
#include "jobs/check/profile.hpp"
#include "jobs/check/questions.hpp"
#include "jobs/check/safety.hpp"
#include "jobs/check/temporal_judge.hpp"
#include "jobs/check/vacuity.hpp"

namespace trawl {
namespace {

using engine::Fault;

/// The search for one property, and the reading of what it finds.
class TemporalSearch {
 public:
  TemporalSearch(const TemporalCheck& check, TemporalGoal goal, const CheckContext& context)
      : context_(context),
        goal_(std::move(goal)),
        request_(context.request()),
        property_{.kind = check.kind, .name = check.name, .text = goal_.text, .search = check.name} {
    request_.claim = goal_.claim;
    request_.temporal = goal_.temporal;
    request_.symmetry = context.allows_symmetry();
    request_.events.fair_labels = goal_.has_fair_labels;
    // Only a search that keeps its states can look for a cycle of ample sets.
    const engine::StoreKind store = context.session.options().search.store;
    request_.may_put_off = request_.reductions.edition >= 2 && store != engine::StoreKind::bitstate &&
                           store != engine::StoreKind::fingerprint;
    if (const std::string why =
            keeps_lengths(request_.reductions) ? "" : why_steps_count(goal_, context.options);
        !why.empty()) {
      request_.reductions.merging = request_.reductions.partial_order = false;
      notes_.push_back("statement merging and partial-order reduction are off, since " + why);
    }
  }

  Outcome run() {
    Session& session = context_.session;
    std::optional<VacuityWatch> vacuity;
    engine::CycleResult result;
    SearchReport report;
    do {
      Claim claim = claim_for(goal_, uses_pairs(context_.options));
      vacuity.emplace(goal_, claim);
      result = search(std::move(claim), report);
    } while (must_search_again(result));
    const engine::SearchResult& found = result.search;
    const std::optional<Path>& lasso = result.lasso;
    outcome_.searches.push_back(std::move(report));
    std::ranges::move(notes_, std::back_inserter(outcome_.searches.back().notes));
    if (!fair_steps_.empty())
      outcome_.searches.back().notes.push_back(
          fmt::format("strong fairness was needed for {} of a label, a value and a process",
                      show_count(fair_steps_.size(), "combination")));

    conclude(property_, found, session);
    if (const auto& finding = found.findings[Fault::assertion]) report_failure(Fault::assertion, *finding);
    if (const auto& finding = found.findings[Fault::error]) report_error(*finding);
    if (const auto& finding = found.findings[Fault::violation]) report_violation(*finding);
    if (lasso) report_violation({*lasso, false});
    outcome_.coverage = found.coverage;
    if (property_.verdict == Verdict::holds && goal_.is_written) {
      const Sightings seen = product_->sightings(found.coverage);
      for (const Diagnostic& warning : vacuity->warnings(property_.name, seen, context_.specification())) {
        session.warn(warning);
      }
      if (!goal_.claim.empty() && found.transitions == 0)
        session.warn(
            {.place = goal_.place,
             .message = fmt::format("{} holds, but it cannot move in the initial state", property_.name),
             .hint = "a claim that is to wait needs an option such as `:: else` or `:: true`"});
      warn_of_unmet_assumptions(property_.name, goal_, context_, request_, found.states);
    }
    if (doubts_safety_) settle_safety();
    outcome_.properties.insert(outcome_.properties.begin(), std::move(property_));
    add_profile(profile_, outcome_);
    return std::move(outcome_);
  }

 private:
  engine::CycleResult search(Claim claim, SearchReport& report) {
    claim.fair = context_.is_fair();
    claim.fair_steps = fair_steps_;
    follow_dropped_runs(goal_, claim.automaton);
    product_ = build_product(context_.specification(), request_, std::move(claim));

    SearchRun run(context_.session, *product_, property_.name);
    engine::SearchOptions& options = run.options();
    options.reactions[Fault::assertion] = options.reactions[Fault::error] = engine::Reaction::report;
    options.reactions[Fault::deadlock] = engine::Reaction::ignore;
    options.keep_going = context_.options.keep_going;
    context_.configure(options);
    // What is left of a search for cycles is of no use under other assumptions.
    for (const FairStep& step : fair_steps_)
      if (options.checkpoint) options.checkpoint->key += fmt::format(" {} {}", step.event, step.actor);
    const auto take_profile = [this](engine::StateSpace& space, const engine::SearchResult& found) {
      profile_ = profile_of(context_, *product_, space, found);
    };
    engine::CycleResult result =
        engine::search_cycles(*product_, context_.session.exchange(), options, {.on_end = take_profile});
    report = run.finish(result.search);
    return result;
  }

  /// The first search is hopeful in two ways, and learns from what it finds. It trusts the ample sets not to
  /// form a cycle. And it is fair to no label, since the values that a label can have are not known before,
  /// and there are marks for only a few.
  bool must_search_again(const engine::CycleResult& result) {
    if (result.search.puts_off) {
      request_.may_put_off = false;
      return true;
    }
    if (!result.lasso || !goal_.has_fair_labels) return false;
    try {
      PropertyResult trial{.trace = trace_of({*result.lasso, false})};
      judge(goal_, trial);
    } catch (const StarvedSteps& starved) {
      const std::size_t known = fair_steps_.size();
      for (const FairStep& step : starved.steps)
        if (fair_steps_.size() - known < product_->room_for_fair_steps() &&
            std::ranges::count(fair_steps_, step) == 0)
          fair_steps_.push_back(step);
      return fair_steps_.size() > known;
    } catch (const TraceMismatch&) {
      // It is reported with the verdict.
    }
    return false;
  }

  /// Throws TraceMismatch.
  Trace trace_of(const engine::Finding& finding) {
    if (!plain_) plain_ = interpreted_model(context_.session, context_.real(), judging_request(goal_));
    std::optional<Path> path = product_->confirm(finding.path);
    if (!path) throw TraceMismatch("it is no run of the full model");
    return {.model = plain_,
            .path = std::move(*path),
            .shortest = finding.shortest && keeps_lengths(request_.reductions),
            .temporal = goal_.temporal,
            .claim = goal_.claim,
            .fair = context_.is_fair()};
  }

  void leave_open(std::string reason, std::vector<std::string> advice) {
    property_.verdict = Verdict::unknown;
    property_.reason = std::move(reason);
    property_.advice = std::move(advice);
    property_.trace.reset();
  }

  void leave_unconfirmed(const TraceMismatch& mismatch) {
    const PropertyResult usual = context_.concrete != nullptr
                                     ? context_.spurious(property_.kind, property_.name)
                                     : unconfirmed(property_.kind, property_.name, mismatch.what());
    leave_open(usual.reason, usual.advice);
  }

  void report_failure(Fault fault, const engine::Finding& finding) {
    try {
      Trace trace = trace_of(finding);
      // The claim may have cut off a shorter way.
      trace.shortest = false;
      PropertyResult failure = safety_violation(fault, std::move(trace));
      if (failure.trace && goal_.temporal) {
        // Assertions and errors are properties of the model alone, whose `_nr_pr` counts no claim.
        Trace alone = *failure.trace;
        alone.model = interpreted_model(context_.session, context_.real(), {.claim = goal_.claim});
        if (safety_violation(fault, std::move(alone)).verdict != Verdict::violated) return doubt(failure);
      }
      failure.search = property_.search;
      outcome_.properties.push_back(std::move(failure));
    } catch (const TraceMismatch& mismatch) {
      leave_unconfirmed(mismatch);
    }
  }

  void doubt(const PropertyResult& failure) {
    context_.session.warn(
        {.place = goal_.place,
         .message = fmt::format("{}, on a run that needs the claim of {} to count in _nr_pr", failure.message,
                                property_.name),
         .hint = fmt::format("pan reports that; the verdict on {} is of the model alone", failure.name)});
    doubts_safety_ = true;
  }

  /// A search keeps only its first failure, so one that was doubted may have hidden a real one.
  void settle_safety() {
    CheckOptions options = context_.options;
    if (options.selection.safety || options.selection.is_default()) return;
    options.ignore_deadlock = true;
    Outcome safety = check_safety({context_.session, context_.model, options, context_.concrete});
    std::ranges::move(safety.properties, std::back_inserter(outcome_.properties));
    std::ranges::move(safety.searches, std::back_inserter(outcome_.searches));
  }

  void report_error(const engine::Finding& finding) {
    try {
      PropertyResult trial{.trace = trace_of(finding)};
      judge(goal_, trial);
    } catch (const FailedCondition& failure) {
      leave_open(failure.what(),
                 {"Guard the condition against indices out of range and division by zero, as in "
                  "(i < N && a[i] > 0)."});
      return;
    } catch (const TraceMismatch&) {
      // The conditions are sound on this run, so the error is the model's.
    }
    leave_open("a run-time error of the model hides what comes after it",
               {"Fix the error, and check again."});
    report_failure(Fault::error, finding);
  }

  void report_violation(const engine::Finding& finding) {
    try {
      property_.trace = trace_of(finding);
      judge(goal_, property_);
      property_.reason.clear();
    } catch (const StarvedSteps& starved) {
      if (product_->room_for_fair_steps() != 0) return leave_unconfirmed(starved);
      leave_open(
          fmt::format("the proof needs strong fairness for more than {} of a label, a value and a process",
                      show_count(fair_steps_.size(), "combination")),
          {"Name fewer labels, or give them expressions with fewer values."});
    } catch (const UnfairRun& unfair) {
      if (unfair.actor < product_->fair_actors()) return leave_unconfirmed(unfair);
      leave_open(
          fmt::format(
              "the cycle found is unfair to process {}, and this search can be fair only to those below {}",
              unfair.actor, product_->fair_actors()),
          {"Use fewer processes, or start those that need fairness first."});
    } catch (const TraceMismatch& mismatch) {
      leave_unconfirmed(mismatch);
    }
  }

  const CheckContext& context_;
  TemporalGoal goal_;
  Request request_;
  std::vector<std::string> notes_;
  std::vector<FairStep> fair_steps_;
  std::unique_ptr<Product> product_;
  std::shared_ptr<const Model> plain_;
  PropertyResult property_;
  Profile profile_;
  Outcome outcome_;
  bool doubts_safety_ = false;
};

}  // namespace

Outcome decide(const TemporalCheck& check, const CheckContext& context) {
  TemporalGoal goal = goal_of(check, context.model);
  Outcome outcome = decide_goal(check, goal, context);
  if (!goal.temporal || outcome.properties.front().verdict != Verdict::holds ||
      !also_needs_true_count(check, context))
    return outcome;

  goal.temporal = false;
  Outcome alone = decide_goal(check, std::move(goal), context);
  PropertyResult& property = outcome.properties.front() = std::move(alone.properties.front());
  if (property.verdict == Verdict::violated)
    property.advice.push_back(fmt::format(
        "SPIN finds no violation of {}, since its _nr_pr counts the claim. This run has the true count.",
        check.name));
  std::move(alone.properties.begin() + 1, alone.properties.end(), std::back_inserter(outcome.properties));
  std::ranges::move(alone.searches, std::back_inserter(outcome.searches));
  return outcome;
}

Outcome decide_goal(const TemporalCheck& check, TemporalGoal goal, const CheckContext& context) {
  return TemporalSearch(check, std::move(goal), context).run();
}

PropertyResult judge_run(const CheckContext& context, PropertyResult stored) {
  TemporalGoal goal = goal_of({stored.kind, stored.name}, context.model);
  goal.temporal = stored.trace->temporal;
  stored.trace->model = interpreted_model(context.session, context.specification(), judging_request(goal));
  stored.text = goal.text;
  judge(goal, stored);
  answer_reach(stored);
  return stored;
}

}  // namespace trawl
