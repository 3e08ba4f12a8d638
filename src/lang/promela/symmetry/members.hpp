#pragma once

#include "lang/promela/symmetry/typing.hpp"

namespace trawl::promela::symmetry {

/// Members that may be permuted in any way. A member is a process with all that goes with it: its indices,
/// its channels, and any process of another proctype that has the same index.
struct MemberSet {
  /// One value of a class for each member.
  struct Role {
    Id root = none;
    std::vector<std::int64_t> values;
  };
  Id proctype = none;
  std::vector<std::int32_t> pids;  ///< by member
  std::vector<Role> roles;

  /// Of all processes that move with the members.
  [[nodiscard]] std::vector<std::int64_t> all_pids(const Typing& typing) const;
};

/// Two processes of one proctype that are not interchangeable.
struct NearMiss {
  std::int32_t pid = 0;
  std::int32_t other = 0;
  Obstacle why;
};

struct Members {
  std::vector<MemberSet> sets;
  std::vector<NearMiss> misses;  ///< at most one for each proctype
};

/// Adds links to `typing` for what the sample shows to go together.
[[nodiscard]] Members find_members(const System& system, const Roster& roster, Typing& typing);

}  // namespace trawl::promela::symmetry
