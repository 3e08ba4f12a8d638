#pragma once

#include "lang/tropos/ground/problem.hpp"

namespace trawl::tropos {

/// Why the scenario is not valid, or does not answer the question; empty if all is well. The model's clauses
/// are read from their text, with nothing of their grounding. A process is checked by its constraints.
[[nodiscard]] std::string objection_to(const Problem& problem, const Question& question,
                                       const Scenario& scenario);

/// Whether the scenario meets the ground constraints, and reaches the goal.
[[nodiscard]] bool reaches(const Problem& problem, Node goal, const Scenario& scenario);

}  // namespace trawl::tropos
