#pragma once

#include <vector>

#include "logic/formula.hpp"

namespace trawl::logic {

/// `[]<> request -> []<> grant`, where both speak of one state.
struct StreettPair {
  Formula request;
  Formula grant;
};

/// A conjunction.
struct StreettSplit {
  std::vector<StreettPair> pairs;
  Formula rest;
};

/// Takes out up to `most` conjuncts that are Streett pairs. If there are none, the rest is the formula
/// itself.
[[nodiscard]] StreettSplit split_off_pairs(const Formula& formula, std::size_t most);

}  // namespace trawl::logic
