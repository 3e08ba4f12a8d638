#pragma once

#include <cstdint>
#include <vector>

namespace trawl::logic {

enum class Op : std::uint8_t {
  truth,
  falsity,
  atom,
  negation,
  conjunction,
  disjunction,
  implication,
  equivalence,
  next,
  eventually,
  always,
  until,
  weak_until,
  release,
};

/// A formula of linear temporal logic, as it was written. What an atom means is the caller's business.
struct Formula {
  Op op = Op::truth;
  std::uint32_t atom = 0;  ///< for Op::atom
  std::vector<Formula> operands;

  friend bool operator==(const Formula&, const Formula&) = default;
};

}  // namespace trawl::logic
