#include "jobs/check/safety.hpp"

#include <algorithm>
#include <array>

#include "jobs/check/profile.hpp"
#include "model/coverage.hpp"

namespace trawl {
namespace {

using engine::Fault;

struct SafetyKind {
  Fault fault;
  Failure failure;
  const char* kind;
  const char* name;
};

/// In the order of engine::Fault.
constexpr std::array<SafetyKind, 3> safety_kinds{{
    {Fault::assertion, Failure::assertion, "assertion", "assertions"},
    {Fault::deadlock, Failure::deadlock, "deadlock", "deadlock"},
    {Fault::error, Failure::error, "error", "errors"},
}};

const SafetyKind& safety_kind_of(Fault fault) {
  return safety_kinds[static_cast<std::size_t>(fault == Fault::violation ? Fault::error : fault)];
}

bool is_ignored(const SafetyKind& kind, const CheckOptions& options) {
  return (kind.fault == Fault::assertion && options.ignore_assertions) ||
         (kind.fault == Fault::deadlock && options.ignore_deadlock);
}

std::string name_in(const CheckTerms& terms, const SafetyKind& kind) {
  return kind.fault == Fault::assertion ? terms.assertions : kind.name;
}

bool has_claim(const Specification& specification) {
  return std::ranges::any_of(specification.properties(), [](const Property& property) {
    return !property.from_outside && property.kind != Property::Kind::invariant;
  });
}

std::vector<CoveredStatement> unreached_statements(const Model& model,
                                                   const std::vector<std::uint8_t>& coverage) {
  return statements_by_coverage(model, coverage, Executed::no, [](CoveredStatement::Kind kind) {
    return kind != CoveredStatement::Kind::trivial && kind != CoveredStatement::Kind::remark;
  });
}

Outcome check_without_symmetry(const CheckContext& context) {
  CheckOptions options = context.options;
  options.no_symmetry = true;
  Outcome outcome = check_safety({context.session, context.model, options, context.concrete});
  outcome.searches.back().notes.emplace_back(
      "symmetry is off, since a run-time error may end a loop over the processes before its last turn");
  return outcome;
}

}  // namespace

std::vector<PropertyResult> safety_properties(const CheckOptions& options, const CheckTerms& terms) {
  std::vector<PropertyResult> properties;
  for (const SafetyKind& kind : safety_kinds)
    if (!is_ignored(kind, options)) properties.push_back({.kind = kind.kind, .name = name_in(terms, kind)});
  return properties;
}

Outcome check_safety(const CheckContext& context) {
  Session& session = context.session;
  Request request = context.request();
  request.coverage = true;
  request.symmetry = context.allows_symmetry();
  const std::unique_ptr<Model> model = context.specification().build(request);
  SearchRun run(session, *model, "safety");
  context.configure(run.options());
  run.options().keep_going = context.options.keep_going;
  std::optional<engine::StateSpace> space(std::in_place, *model, session.exchange(), run.options());
  const engine::SearchResult found = space->explore();
  const Profile profile = profile_of(context, *model, *space, found);
  space.reset();

  Outcome outcome{.searches = {run.finish(found)}};
  // A run-time error cuts a loop short, and the turns before it may reach code and assertions that others
  // don't.
  if (model->traits().reorders_within_steps && found.findings[Fault::error] &&
      (found.complete || found.findings[Fault::assertion]))
    return check_without_symmetry(context);
  if (found.complete && found.exact) outcome.unreached = unreached_statements(*model, found.coverage);
  std::shared_ptr<const Model> plain;
  for (const SafetyKind& kind : safety_kinds) {
    if (is_ignored(kind, context.options)) continue;
    const bool by_observer = kind.fault == Fault::error && !found.findings[Fault::error];
    const std::optional<engine::Finding>& finding =
        found.findings[by_observer ? Fault::violation : kind.fault];
    PropertyResult property{.kind = kind.kind, .name = kind.name};
    if (!finding) {
      conclude(property, found, session);
    } else {
      if (!plain) plain = interpreted_model(session, context.real());
      const std::optional<Path> path = model->confirm(finding->path);
      property = path ? safety_violation(kind.fault, {plain, *path,
                                                      finding->shortest && keeps_lengths(request.reductions)})
                      : context.spurious(kind.kind, kind.name);
    }
    if (property.trace && kind.fault == Fault::deadlock && context.model.language->is_preprocessed &&
        has_claim(context.specification()))
      property.advice.emplace_back(
          "SPIN does not look for deadlock while a model has a claim. To do the same, give --ignore "
          "deadlock.");
    property.name = name_in(context.specification().terms(), kind);
    property.search = "safety";
    outcome.properties.push_back(std::move(property));
  }
  add_profile(profile, outcome);
  return outcome;
}

PropertyResult unconfirmed(std::string kind, std::string name, const std::string& why) {
  return {.kind = std::move(kind),
          .name = std::move(name),
          .reason = "the search found a counterexample that does not replay: " + why,
          .advice = {
              "If embedded C keeps data outside the state, declare it with c_state or c_track.",
              "Otherwise this is a fault in trawl: report it, and try --no-reduce --backend interpreter."}};
}

PropertyResult safety_violation(Fault fault, Trace trace) {
  const SafetyKind& kind = safety_kind_of(fault);
  try {
    // A reduced model may have merged further statements into the step that fails.
    if (fault == Fault::assertion) trace.path = up_to(*trace.model, trace.path, edge_flag::assertion);
    std::string message = replay_to_failure(*trace.model, trace.path, kind.failure);
    return {.kind = kind.kind,
            .name = kind.name,
            .verdict = Verdict::violated,
            .message = std::move(message),
            .trace = std::move(trace)};
  } catch (const TraceMismatch& mismatch) {
    return unconfirmed(kind.kind, kind.name, mismatch.what());
  }
}

std::optional<Failure> failure_of_kind(const std::string& kind) {
  for (const SafetyKind& known : safety_kinds)
    if (kind == known.kind) return known.failure;
  return std::nullopt;
}

}  // namespace trawl
