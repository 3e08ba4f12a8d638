#pragma once

#include <cstddef>
#include <stdexcept>
#include <vector>

#include "lang/promela/lower/lower.hpp"
#include "lang/promela/run/system.hpp"

// Comparing verdicts shows a wrong analysis only in a model that happens to have a property at stake. These
// checks test what the analysis claims, state by state, against the steps that the interpreter takes.
namespace trawl::promela::testing {

/// What is wrong, with the steps concerned and the way to the state.
struct UnsoundReduction : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// How much was checked, so that a test can tell a pass from a check that had nothing to do.
struct Checked {
  std::size_t states = 0;
  std::size_t ample_sets = 0;
  std::size_t merged_steps = 0;
  std::size_t pairs = 0;     ///< of transitions that were taken in both orders
  std::size_t removals = 0;  ///< states that were compared with one that differs only in finished processes
  std::size_t wakings = 0;   ///< ample transitions that let another process move, under fairness
};

[[nodiscard]] Lowered lower_sources(const Sources& sources);

/// For safety, for events, and for each formula, claim and kind of label with and without fairness.
[[nodiscard]] std::vector<Request> requests_for(const Lowered& model);

/// Takes the ample sets that the analysis of `analysed` offers, in the first states of `system`, which has
/// the same layout. Each must be invisible, and on every run of the other processes must stay as it is and
/// commute with them. Where cycles matter, no cycle may be made of ample sets alone, unless the search is to
/// see to that. Under fairness, none may let a waiting process move again and again. Throws UnsoundReduction.
void check_ample_sets(const System& system, const System& analysed, std::size_t most_states,
                      Checked& checked);

/// Takes the steps that `system` merges one by one. Each must be invisible and commute with every step of the
/// others, and under fairness must not change who else can move. Throws UnsoundReduction.
void check_merged_steps(System system, std::size_t most_states, Checked& checked);

/// Leaves in place the finished processes that `analysed` removes promptly. States that differ only in those
/// must have the same atoms and steps, into states that differ only in those. Throws UnsoundReduction.
void check_prompt_removal(const System& analysed, std::size_t most_states, Checked& checked);

/// The processes without the claim, whose conditions become atoms.
[[nodiscard]] System without_claim(System system);

/// All checks, for each request.
void check_reductions(const Lowered& model, std::size_t most_states, Checked& checked);

}  // namespace trawl::promela::testing
