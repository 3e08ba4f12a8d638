#pragma once

#include "lang/promela/run/effects.hpp"

namespace trawl::promela {

/// Follows a walk through the transitions of one process, depth first.
class WalkVisitor {
 public:
  virtual ~WalkVisitor() = default;
  /// A process keeps control in this state and can go on. Returns whether to follow it.
  virtual bool enter(Run& run) = 0;
  /// All that follows the state entered last has been visited.
  virtual void leave() {}
  /// The transition ends here.
  virtual void arrive(Run& run) = 0;
  /// Abandons the walk.
  bool stopped = false;
};

}  // namespace trawl::promela
