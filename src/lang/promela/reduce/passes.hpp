#pragma once

#include "lang/promela/reduce/liveness.hpp"
#include "lang/promela/run/system.hpp"

// Passes that rewrite a System's program before it is laid out.
namespace trawl::promela {

/// Puts its value in place of each variable that never changes. No count changes; states get shorter, and
/// most channels become known at compile time.
void propagate_constants(System& system);

/// Takes out of the state the `hidden` variables that no transition reads before it has written them.
void find_scratch_variables(System& system);

struct DeadValues {
  std::vector<bool> needed;      ///< by variable: it is in the state, and its value may matter
  std::vector<Liveness> locals;  ///< by proctype, but for those that embedded C names
  bool needs_last = false;

  [[nodiscard]] std::vector<Slot> live_at(Id point, Id proctype) const {
    return locals[proctype].live_at(point);
  }
};

/// Drops the variables whose values never matter, and has steps clear the locals that they leave dead.
DeadValues forget_dead_values(System& system);

/// Marks the points that a process may pass without a stored state.
void merge_local_steps(System& system);

}  // namespace trawl::promela
