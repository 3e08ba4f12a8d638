#pragma once

#include <string>
#include <vector>

#include "engine/passes/state_space.hpp"
#include "jobs/check/context.hpp"

namespace trawl {

/// What makes a search large.
struct Profile {
  /// For the search's JSON. Empty if no profile was taken.
  Json::Object members;
  /// For the properties that a limit has left unknown.
  std::vector<std::string> advice;
  /// A variable seems to have no bound, so a higher limit is unlikely to help.
  bool has_runaway = false;
};

/// Collective. Looks at a sample of the stored states, if a limit has stopped the search or `--profile` asks.
[[nodiscard]] Profile profile_of(const CheckContext& context, const Model& model, engine::StateSpace& space,
                                 const engine::SearchResult& found);

/// The profile is of the outcome's first search.
void add_profile(const Profile& profile, Outcome& outcome);

}  // namespace trawl
