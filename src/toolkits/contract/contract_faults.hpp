// What each automatic check of a contract means, and the words for a run that fails it.

#pragma once

#include "lang/contract/language.hpp"
#include "report/result.hpp"

namespace trawl::contract {

enum class Check : std::uint8_t {
  start,
  reachability,
  deadlock,
  precondition,
  unsolicited,
  termination,
  answered,
  conflict,
  redundancy
};
inline constexpr std::array check_names{"start",        "reachability", "deadlock",
                                        "precondition", "unsolicited",  "termination",
                                        "answered",     "conflict",     "redundancy"};

/// What should hold, over leaves that it adds to the specification. Not for reachability and redundancy.
[[nodiscard]] logic::Formula demand_of(Check check, ContractSpecification& specification);

/// What goes wrong in a run that violates demand_of(). `loop` is as in a Path.
[[nodiscard]] std::string fault_in(Check check, const FiniteContract& finite, std::span<const Move> run,
                                   std::optional<std::uint32_t> loop);

/// `"A" (line 3) and "B" (line 9)`
[[nodiscard]] std::string rule_names(const Contract& contract, std::vector<Index> rules);

}  // namespace trawl::contract
