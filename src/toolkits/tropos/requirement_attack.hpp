#pragma once

#include "jobs/check/context.hpp"
#include "lang/tropos/specification.hpp"

namespace trawl::tropos {

struct Answer {
  /// Empty if every method gave up.
  std::string method;
  std::optional<Scenario> scenario;
  /// What was covered in vain, or what is wrong with a scenario that was found.
  std::string doubt;
  std::string advice = "Lower the bounds, or raise --unroll or --max-states.";
};

/// A problem, and the methods that may be tried on it.
struct Attack {
  const Problem* problem = nullptr;
  Method method = Method::automatic;
  std::optional<std::size_t> longest_unrolling;
};

/// Collective. The questions are shared out over ranks and threads, and those that remain are searched
/// together.
[[nodiscard]] std::vector<Answer> answer_all(const CheckContext& context, const Attack& attack,
                                             const std::vector<const Question*>& questions,
                                             std::vector<SearchReport>& searches);

/// As JSON: for each state the bits that are set, and where the loop starts. The inverse throws JsonError.
[[nodiscard]] Json to_json(const Scenario& scenario);
[[nodiscard]] Scenario scenario_from(const Json& json, std::size_t bits);

}  // namespace trawl::tropos
