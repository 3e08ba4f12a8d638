#pragma once

#include "lang/promela/reduce/passes.hpp"
#include "lang/promela/symmetry/addresses.hpp"

namespace trawl::promela::symmetry {

/// A loop that counts through a constant range, and lies within one transition.
struct Loop {
  enum class Kind : std::uint8_t {
    select,     ///< it may stop at any value, and does nothing else
    commuting,  ///< its turns give the same result in any order
    ordered,
  };
  Kind kind = Kind::ordered;
  const Expr* counter = nullptr;
  const Place* place = nullptr;
  /// The counter's values in the turns, or for a select at the end.
  std::vector<std::int32_t> values;
  /// Its values after the loop. Empty if it is dead there.
  std::vector<std::int32_t> left;
  std::vector<Id> control;  ///< the steps that set, test and advance the counter
  std::vector<Id> body;     ///< the other steps of a turn
};

/// Those whose heads are among `points`.
[[nodiscard]] std::vector<Loop> find_counting_loops(const Program& program, const std::vector<bool>& points,
                                                    const DeadValues& dead, Addresses& addresses);

}  // namespace trawl::promela::symmetry
