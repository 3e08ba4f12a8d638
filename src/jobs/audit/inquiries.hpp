#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "jobs/audit/audit_file.hpp"
#include "jobs/audit/observed.hpp"
#include "jobs/check/temporal_goal.hpp"
#include "model/replay.hpp"

namespace trawl::audit {

/// The names of the seven requirements, which are also their kinds.
namespace requirement {
inline constexpr const char* start = "start";
inline constexpr const char* reachability = "reachability";
inline constexpr const char* deadlock = "deadlock";
inline constexpr const char* precondition = "precondition";
inline constexpr const char* unsolicited = "unsolicited";
inline constexpr const char* termination = "termination";
inline constexpr const char* answered = "answered";
inline constexpr std::array all{start,       reachability, deadlock, precondition,
                                unsolicited, termination,  answered};
}  // namespace requirement

/// One declaration's share of a requirement, as a formula about the model or its observer. It has a search of
/// its own, so that no observer multiplies the states of another.
struct Inquiry {
  TemporalCheck check;
  /// What tells it from the others of its requirement, such as the pair's name.
  std::string part;
  TemporalGoal goal;
  Recipe model;
  /// Optional: what is wrong with a run that violates the goal, given its last state.
  std::function<std::string(const Path&, StateView)> explain;
  /// The warning if a complete search never has Note::triggered. For an observer of events it is also the
  /// reason for "unknown".
  std::optional<Diagnostic> if_never_triggered;
  /// The reason for "unknown" after Note::overflowed.
  std::string if_overflowed;

  [[nodiscard]] std::string search_name() const {
    return part.empty() ? check.name : check.name + ':' + part;
  }
};

/// For all requirements but reachability and deadlock, in their order. `model` builds from `specification`.
[[nodiscard]] std::vector<Inquiry> inquiries_of(const AuditFile& file, const Specification& specification,
                                                const Recipe& model);

}  // namespace trawl::audit
