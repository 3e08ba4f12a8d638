#pragma once

#include "engine/common/options.hpp"

namespace trawl::engine {

/// A set of Faults, as fault_bit()s.
using Faults = unsigned;

[[nodiscard]] constexpr Faults fault_bit(Fault fault) { return 1U << static_cast<unsigned>(fault); }

[[nodiscard]] constexpr Faults faults_in(unsigned edge_flags) {
  return ((edge_flags & edge_flag::assertion) != 0 ? fault_bit(Fault::assertion) : 0) |
         ((edge_flags & edge_flag::error) != 0 ? fault_bit(Fault::error) : 0) |
         ((edge_flags & edge_flag::violation) != 0 ? fault_bit(Fault::violation) : 0);
}

/// What expansions came across.
struct Tally {
  std::uint64_t transitions = 0;
  unsigned edge_flags = 0;
  bool deadlock = false;

  [[nodiscard]] Faults faults() const {
    return faults_in(edge_flags) | (deadlock ? fault_bit(Fault::deadlock) : 0);
  }
  void add(const Tally& other) {
    transitions += other.transitions;
    edge_flags |= other.edge_flags;
    deadlock = deadlock || other.deadlock;
  }
};

/// The faults that end the search.
[[nodiscard]] inline Faults stopping_faults(const SearchOptions& options) {
  Faults faults = 0;
  for (const Fault fault : all_faults) {
    if (options.reactions[fault] == Reaction::stop && !options.keep_going) faults |= fault_bit(fault);
  }
  return faults;
}

/// The faults that are not ignored, and for which there is no trace yet.
[[nodiscard]] inline Faults sought_faults(const SearchOptions& options,
                                          const PerFault<std::optional<Finding>>& findings) {
  Faults faults = 0;
  for (const Fault fault : all_faults) {
    if (options.reactions[fault] != Reaction::ignore && !findings[fault]) faults |= fault_bit(fault);
  }
  return faults;
}

}  // namespace trawl::engine
