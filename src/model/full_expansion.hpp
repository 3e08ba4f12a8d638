#pragma once

#include "trawl/model.hpp"

namespace trawl {

/// Appends all edges of the state, as a Path numbers them: the ample ones first. Never answers `partial`.
inline Expansion expand_fully(Stepper& stepper, StateView state, Successors& out) {
  const Expansion expansion = stepper.expand(state, out);
  if (expansion != Expansion::partial) return expansion;
  stepper.expand_rest(state, out);
  return Expansion::complete;
}

}  // namespace trawl
