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
  [[nodiscard]] std::uint64_t request_mark(std::size_t pair) const {
    return std::uint64_t{1} << (pair_shift + 2 * pair);
  }

  Claim claim;
  std::size_t width = 0;
  /// Reaching it is a violation. Not where the system has sets of its own or the claim has pairs, which the
  /// run must still meet.
  std::optional<std::uint32_t> sink;
  unsigned automaton_shift = 0;
  std::uint64_t claim_marks = 0;  ///< all but those for fairness; 0 if no cycle can be accepting
  /// Claim::pairs and then Claim::fair_steps have a request and a grant each, from here on.
  unsigned pair_shift = 0;
  std::uint64_t requests = 0;
  std::uint64_t step_requests = 0;  ///< those of Claim::fair_steps
  std::uint64_t system_ample_mark = 0;
  std::uint64_t ample_mark = 0;  ///< the same, if the search needs it
  unsigned actor_shift = 0;
  std::uint64_t actor_marks = 0;
  std::vector<std::uint8_t> may_recur;  ///< by automaton state
  /// The search's own rule against ignoring a step is enough only if the product is the system itself.
  bool passes_partial = false;
};

}  // namespace trawl
