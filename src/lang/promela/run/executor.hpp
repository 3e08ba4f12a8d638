#pragma once

#include <cstdint>
#include <span>

#include "lang/promela/ir/expr.hpp"
#include "trawl/successors.hpp"

namespace trawl::promela {

/// Which transitions of a state to write, and how.
struct Selection {
  std::uint32_t only = none;    ///< one process, or claim_pid
  std::uint32_t except = none;  ///< all processes but one
  bool timeout = false;
  std::uint64_t marks = 0;  ///< for each edge
};

/// The interpreter, or compiled code. Both write the same bytes in the same order.
class Executor {
 public:
  virtual ~Executor() = default;
  /// Returns whether it wrote an edge.
  virtual bool expand(StateView state, const Selection& selection, Successors& out) = 0;
  /// As Stepper::evaluate().
  virtual bool evaluate(StateView state, bool timeout, std::span<std::uint64_t> values) = 0;
};

}  // namespace trawl::promela
