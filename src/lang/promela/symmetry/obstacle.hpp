#pragma once

#include <string_view>

#include "trawl/description.hpp"

namespace trawl::promela::symmetry {

/// Why two processes cannot be shown to be interchangeable. It is thrown where that goes for all of them.
struct Obstacle {
  /// Null for the property.
  const Place* place = nullptr;
  /// Completes "model.pml:7 ...", and says what to write instead. Empty if the processes were never alike.
  std::string_view what;
};

namespace obstacle {
inline constexpr std::string_view constant =
    "names one of them by a constant; for nobody, use a value that is no index, such as 255";
inline constexpr std::string_view order = "compares their indices by order; only == and != treat them alike";
inline constexpr std::string_view arithmetic =
    "computes with their indices; an index may be copied, sent, compared and used as a subscript";
inline constexpr std::string_view computed =
    "mixes their indices with a computed value; keep indices in variables and fields of their own";
inline constexpr std::string_view counting =
    "goes from one index to another; a loop over them must run through all, within one d_step";
inline constexpr std::string_view turns =
    "has a loop whose turns do not commute; each may write its own elements, count or assert";
inline constexpr std::string_view partial_range = "covers only one of their indices; let it cover all";
inline constexpr std::string_view sorted_send = "sorts messages that hold their indices; use a plain send";
inline constexpr std::string_view no_room = "has no room for one of their indices";
inline constexpr std::string_view unknown_feature = "uses a feature that may tell processes apart";
inline constexpr std::string_view late_run =
    "may start a process at any time; symmetry begins when the last process has started";
inline constexpr std::string_view many_subscripts = "has more than two subscripts that are indices";
inline constexpr std::string_view counts_processes =
    "counts processes, which are removed in the order of their pids; let them wait at `end: false`";
inline constexpr std::string_view seen_removal =
    "ends a process whose removal can be seen, and removal goes by pid; let it wait at `end: false`";
inline constexpr std::string_view counted_removal =
    "ends a process, removal goes by pid, and this search counts steps; let it wait at `end: false`";
}  // namespace obstacle

}  // namespace trawl::promela::symmetry
