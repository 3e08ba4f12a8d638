#pragma once

#include <optional>
#include <vector>

#include "model/product.hpp"

namespace trawl {

/// How states and marks are put together. A state is the system's bytes and then the automaton's `width`.
struct Product::Layout {
  Layout(const ModelTraits& system, Claim given);

  [[nodiscard]] StateView system_part(StateView state) const { return state.first(state.size() - width); }
  [[nodiscard]] std::uint32_t automaton_part(StateView state) const {
    if (width == 0) return 0;
    const auto low = static_cast<std::uint32_t>(state[state.size() - width]);
    return width == 1 ? low : low | static_cast<std::uint32_t>(state.back()) << 8;
  }

  Claim claim;
  std::size_t width = 0;
  /// Reaching it is a violation. Not where the system has sets of its own, which the run must still meet.
  std::optional<std::uint32_t> sink;
  unsigned automaton_shift = 0;
  std::uint64_t claim_marks = 0;  ///< all but those for fairness; 0 if no cycle can be accepting
  unsigned actor_shift = 0;
  std::uint64_t actor_marks = 0;
  std::vector<std::uint8_t> may_recur;  ///< by automaton state
  /// The search's own rule against ignoring a step is enough only if the product is the system itself.
  bool passes_partial = false;
};

}  // namespace trawl
