#pragma once

#include "lang/contract/finite.hpp"

namespace trawl::contract {

/// The untimed model of category 4, rule by rule. It prints each event's label.
[[nodiscard]] std::string to_promela(const FiniteContract& finite);

}  // namespace trawl::contract
