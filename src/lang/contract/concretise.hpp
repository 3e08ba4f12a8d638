// Times for a sequence of events: their order, the deadlines and the conditions are difference constraints.

#pragma once

#include "lang/contract/rules.hpp"

namespace trawl::contract {

/// An event that is to happen, and what is to become of it.
struct Wanted {
  Happening event;
  Compliance verdict = Compliance::compliant;
  /// Ruling::rules and Ruling::branches, if they matter.
  std::optional<std::pair<std::vector<Index>, std::vector<Index>>> taken;
  Time pause = 0;  ///< at least so long after the event before
};

struct Timing {
  /// The run starts then, or later if a date demands it. 0 for a contract without dates.
  Time start = 0;
  bool latest = false;
};

/// A time for each step, of which the first is `init`; confirmed by the Checker. Nothing if there are none.
[[nodiscard]] std::optional<std::vector<Time>> concretise(const Contract& contract,
                                                          std::span<const Wanted> steps, Timing timing);

/// A date from which every absolute time of the contract lies ahead.
[[nodiscard]] Time default_start(const Contract& contract);

/// As a log has it: ISO 8601 for a contract with dates, and else the time since the start.
[[nodiscard]] std::string time_text(const Contract& contract, Time time);

}  // namespace trawl::contract
