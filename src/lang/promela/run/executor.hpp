#pragma once

#include <cstdint>
#include <span>

#include "lang/promela/ir/expr.hpp"
#include "trawl/successors.hpp"

namespace trawl::promela {

/// Some of a point's options, by position. None of them may be outranked by an option before `begin`.
struct OptionRange {
  std::uint32_t begin = 0;
  std::uint32_t end = none;

  friend bool operator==(OptionRange, OptionRange) = default;
};

/// Which transitions of a state to write, and how.
struct Selection {
  std::uint32_t only = none;    ///< one process, or claim_pid
  std::uint32_t except = none;  ///< all processes but one
  bool timeout = false;
  std::uint64_t marks = 0;  ///< for each edge
  /// Only for the interpreter, with `only`. Where a process's edges cannot be told option by option, because
  /// they may have an inner cycle, it writes one edge with edge_flag::error instead.
  OptionRange options;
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
