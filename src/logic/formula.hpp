#pragma once

#include <cstdint>
#include <string>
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

[[nodiscard]] Formula atom(std::uint32_t id);
[[nodiscard]] Formula apply(Op op, Formula operand);
[[nodiscard]] Formula apply(Op op, Formula left, Formula right);

/// Each atom once, in the order of writing.
[[nodiscard]] std::vector<std::uint32_t> atoms_of(const Formula& formula);

/// Whether it has no temporal operator.
[[nodiscard]] bool speaks_of_one_state(const Formula& formula);

/// A formula without `next` cannot tell how often a state repeats, so invisible steps may be merged or
/// reordered under it.
[[nodiscard]] bool uses_next(const Formula& formula);

/// The left sides of the implications, where they speak of one state only.
[[nodiscard]] std::vector<Formula> premises_of(const Formula& formula);

/// In SPIN's notation, with `names[id]` for an atom.
[[nodiscard]] std::string to_text(const Formula& formula, const std::vector<std::string>& names);

}  // namespace trawl::logic
