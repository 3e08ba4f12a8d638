#pragma once

#include <optional>
#include <string>

#include "jobs/check/temporal.hpp"
#include "model/product.hpp"

namespace trawl {

/// PropertyResult::kind of the temporal checks.
namespace temporal_kind {
inline constexpr const char* claim = "claim";
inline constexpr const char* invariant = "invariant";
inline constexpr const char* reach = "reach";
inline constexpr const char* acceptance = "acceptance";
inline constexpr const char* non_progress = "non-progress";
}  // namespace temporal_kind

/// What a temporal check means, apart from how it is searched for.
struct TemporalGoal {
  std::string text;
  Place place;

  // A run violates the property in any of these ways.
  /// It makes this formula false.
  std::optional<logic::Formula> formula;
  /// This automaton accepts it.
  std::optional<logic::Automaton> automaton;
  /// The language's claim of this name ends on it, or accepts it.
  std::string claim;
  /// It comes by states with this atom for ever.
  std::optional<AtomId> accepting;
  /// It goes on for ever, and in the end without this atom, if there is one.
  bool needs_progress = false;
  std::optional<AtomId> progress;

  /// Only the runs count that are strongly fair to the events of Observation::fair_labels.
  bool has_fair_labels = false;

  bool temporal = true;  ///< for Request::temporal
  /// The user wrote it, and is to hear if it is vacuous.
  bool is_written = true;
  /// A run that stops does not count.
  bool endless_only = false;
};

/// Throws InputError if the model has no such property.
[[nodiscard]] TemporalGoal goal_of(const TemporalCheck& check, const LoadedModel& model);

/// SPIN counts a claim in `_nr_pr`, which can hide the runs that violate it. So a claim holds only if it does
/// with the true count too, unless the user names it, as with `pan -N`.
[[nodiscard]] bool also_needs_true_count(const TemporalCheck& check, const CheckContext& context);

/// Collective. As decide(), for a goal that need not be one of the model's.
[[nodiscard]] Outcome decide_goal(const TemporalCheck& check, TemporalGoal goal, const CheckContext& context);

/// The runs that violate the goal, over AtomIds. Throws InputError if the formula is too large. Without
/// `with_pairs`, the automaton alone stands for the formula.
[[nodiscard]] Claim claim_for(const TemporalGoal& goal, bool with_pairs = false);
/// Whether a check's searches take strong fairness out of formulas.
[[nodiscard]] inline bool uses_pairs(const CheckOptions& options) { return options.edition >= 2; }

/// Translation drops the parts of a formula that cannot fail, and with them the runs on which SPIN's claim
/// would meet assertions and accept labels. This gives the automaton of such a formula a state that follows
/// every run and accepts none. Returns whether it has done so.
bool follow_dropped_runs(const TemporalGoal& goal, logic::Automaton& automaton);

/// Why the goal rules out merging and partial order; empty if it does not. The language judges a claim of its
/// own.
[[nodiscard]] std::string why_steps_count(const TemporalGoal& goal, const CheckOptions& options);

}  // namespace trawl
