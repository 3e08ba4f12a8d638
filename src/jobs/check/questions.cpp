#include "jobs/check/questions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "jobs/check/check_folder.hpp"
#include "jobs/check/goal_search.hpp"
#include "jobs/check/profile.hpp"
#include "jobs/check/safety.hpp"
#include "jobs/check/temporal_judge.hpp"
#include "logic/evaluate.hpp"

namespace trawl {
namespace {

class SharedSearch {
 public:
  SharedSearch(const std::vector<TemporalCheck>& questions, const CheckContext& context)
      : questions_(questions), context_(context), request_(context.request()) {
    request_.symmetry = context.allows_symmetry();
    Claim claim;
    for (const TemporalCheck& question : questions) {
      const TemporalGoal& goal = goals_.emplace_back(goal_of(question, context.model));
      // The formula is `[] atom`, or `[] !atom`.
      const logic::Formula& condition = goal.formula->operands.front();
      claim.watched.push_back(condition_of(apply(logic::Op::negation, condition), claim.automaton));
      const std::vector<AtomId>& atoms = claim.automaton.atoms;
      const auto bit = std::ranges::find(atoms, atoms_of(condition).front()) - atoms.begin();
      state_goals_.push_back({static_cast<std::size_t>(bit), condition.op == logic::Op::negation});
    }
    product_ = build_product(context.specification(), request_, std::move(claim));
  }

  Outcome run() {
    const Profile profile = explore();
    const Sightings seen = product_->sightings(found_.coverage);
    for (std::size_t i = 0; i < questions_.size(); ++i) {
      PropertyResult& property =
          outcome_.properties.emplace_back(PropertyResult{.kind = questions_[i].kind,
                                                          .name = questions_[i].name,
                                                          .text = goals_[i].text,
                                                          .search = shared_search_name});
      conclude(property, found_, context_.session);
      if (findings_[i]) {
        report_finding(goals_[i], *findings_[i], property);
      } else if (property.verdict == Verdict::holds && seen.ever_true[i]) {
        leave_unconfirmed(property, "its state is not among the stored ones");
      }
    }
    report_failures();
    add_profile(profile, outcome_);
    for (PropertyResult& property : outcome_.properties) answer_reach(property);
    return std::move(outcome_);
  }

 private:
  Profile explore() {
    SearchRun run(context_.session, *product_, shared_search_name);
    engine::SearchOptions& options = run.options();
    options.reactions[engine::Fault::assertion] = engine::Reaction::report;
    options.reactions[engine::Fault::error] = engine::Reaction::report;
    options.reactions[engine::Fault::deadlock] = engine::Reaction::ignore;
    options.keep_going = context_.options.keep_going;
    context_.configure(options);
    GoalSearch search(*product_, state_goals_, context_.session.exchange(), options);
    found_ = search.explore();
    findings_ = search.findings();
    Profile profile = profile_of(context_, *product_, search.space(), found_);
    outcome_.searches.push_back(run.finish(found_));
    return profile;
  }

  /// Throws TraceMismatch.
  Trace trace_of(const engine::Finding& finding, const Request& request) {
    std::optional<Path> path = product_->confirm(finding.path);
    if (!path) throw TraceMismatch("it is no run of the full model");
    return {.model = interpreted_model(context_.session, context_.real(), request),
            .path = std::move(*path),
            .shortest = finding.shortest && keeps_lengths(request_.reductions)};
  }

  static void leave_unconfirmed(PropertyResult& property, const std::string& why) {
    const PropertyResult usual = unconfirmed(property.kind, property.name, why);
    property.verdict = Verdict::unknown;
    property.reason = usual.reason;
    property.advice = usual.advice;
    property.trace.reset();
  }

  void report_finding(const TemporalGoal& goal, const engine::Finding& finding, PropertyResult& property) {
    try {
      property.trace = trace_of(finding, judging_request(goal));
      judge(goal, property);
      property.reason.clear();
    } catch (const TraceMismatch& mismatch) {
      leave_unconfirmed(property, mismatch.what());
    }
  }

  /// The model's own failure; nothing if the finding is none.
  std::optional<PropertyResult> failure_of(engine::Fault fault) {
    try {
      PropertyResult failure =
          safety_violation(fault, trace_of(*found_.findings[fault], judging_request({.temporal = false})));
      failure.search = shared_search_name;
      if (failure.trace) return failure;
    } catch (const TraceMismatch&) {
      // The caller knows what that means.
    }
    return std::nullopt;
  }

  void report_failures() {
    using engine::Fault;
    bool is_entangled = found_.findings[Fault::violation].has_value();
    for (const Fault fault : {Fault::assertion, Fault::error}) {
      if (!found_.findings[fault]) continue;
      std::optional<PropertyResult> failure = failure_of(fault);
      is_entangled = is_entangled || !failure;
      if (failure) outcome_.properties.push_back(std::move(*failure));
    }
    for (std::size_t i = 0; i < questions_.size(); ++i) {
      PropertyResult& property = outcome_.properties[i];
      if (property.trace || (!is_entangled && !found_.findings[Fault::error])) continue;
      if (is_entangled && outcome_.searches.back().is_settled()) {
        decide_alone(i);
      } else if (outcome_.searches.back().is_settled() || property.verdict == Verdict::holds) {
        property.verdict = Verdict::unknown;
        property.reason = "a run-time error of the model hides what comes after it";
        property.advice = {"Fix the error, and check again."};
      }
    }
  }

  /// A condition that fails to evaluate stops the search in that state, and must not spoil the others.
  void decide_alone(std::size_t i) {
    Outcome alone = decide(questions_[i], context_);
    outcome_.properties[i] = std::move(alone.properties.front());
    std::move(alone.properties.begin() + 1, alone.properties.end(), std::back_inserter(outcome_.properties));
    std::ranges::move(alone.searches, std::back_inserter(outcome_.searches));
  }

  const std::vector<TemporalCheck>& questions_;
  const CheckContext& context_;
  Request request_;
  std::vector<TemporalGoal> goals_;
  std::vector<StateGoal> state_goals_;
  std::unique_ptr<Product> product_;
  engine::SearchResult found_;
  std::vector<std::optional<engine::Finding>> findings_;
  Outcome outcome_;
};

/// A checkpoint that was begun with a search for each question goes on that way.
bool has_saved_apart(const TemporalCheck& question, const CheckContext& context) {
  const std::string& folder = context.options.checkpoint;
  if (folder.empty() || !file_exists(folder + '/' + CheckFolder::marker)) return false;
  try {
    return std::ranges::count(CheckFolder::read(folder).searches, question.name, &CheckRecord::Search::name) >
           0;
  } catch (const InputError&) {
    // CheckFolder refuses a damaged folder, on all ranks together.
    return false;
  }
}

}  // namespace

bool is_question(const TemporalCheck& check) {
  return check.kind == temporal_kind::invariant || check.kind == temporal_kind::reach;
}

bool can_share_search(const std::vector<TemporalCheck>& questions, const CheckContext& context) {
  const engine::SearchOptions& search = context.session.options().search;
  // A witness is looked up among the stored states, which only an exact store has.
  const bool is_exact = search.strategy == engine::Strategy::breadth_first &&
                        search.store != engine::StoreKind::fingerprint &&
                        search.store != engine::StoreKind::bitstate;
  return questions.size() > 1 && is_exact && !has_saved_apart(questions.front(), context);
}

PlannedSearch plan_shared_search(std::vector<TemporalCheck> questions, const CheckContext& context) {
  PlannedSearch search{.name = shared_search_name};
  for (const TemporalCheck& question : questions) {
    search.properties.push_back({.kind = question.kind, .name = question.name});
    search.setting +=
        fmt::format("{}{} {}", search.setting.empty() ? "" : ", ", question.kind, question.name);
  }
  search.run = [questions = std::move(questions), &context] {
    return SharedSearch(questions, context).run();
  };
  return search;
}

void answer_reach(PropertyResult& property) {
  if (property.kind != temporal_kind::reach || property.verdict == Verdict::unknown) return;
  if (property.verdict == Verdict::holds) {
    property.verdict = Verdict::violated;
    property.message = fmt::format("{} is true in no state", property.text);
    return;
  }
  const std::size_t steps = property.trace->path.choices.size();
  property.verdict = Verdict::holds;
  property.message = fmt::format("{} is true {}", property.text,
                                 steps == 0 ? "in the initial state" : "after " + show_count(steps, "step"));
}

}  // namespace trawl
