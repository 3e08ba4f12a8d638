#pragma once

#include <bitset>
#include <vector>

#include "lang/promela/run/system.hpp"

namespace trawl::promela {

/// What processes share is cut into objects: variables or their elements, the two ends of each channel, the
/// points that others look at, and the process stack. Objects may share a bit, which only costs reduction.
using Objects = std::bitset<256>;

/// Which channel a number beyond the global ones names. A use of another process's channel reads it. The
/// creation and the removal of a process that has channels write it, since numbers are used again.
inline constexpr std::size_t local_channels_object = 0;

/// Steps of two processes commute, and neither disables the other, unless their accesses conflict.
struct Access {
  Objects reads;
  Objects writes;

  Access& operator|=(const Access& other) noexcept {
    reads |= other.reads;
    writes |= other.writes;
    return *this;
  }
  [[nodiscard]] bool conflicts_with(const Access& other) const noexcept {
    return ((writes & (other.reads | other.writes)) | (reads & other.writes)).any();
  }
  friend bool operator==(const Access&, const Access&) = default;
};

/// An access whose object differs between the processes of a proctype but not during one's life, such as a
/// channel parameter or `flag[_pid]`. Evaluating `selector` in a process picks from `by_value`.
struct Selected {
  Expr selector;
  std::vector<Access> by_value;
  Access any;  ///< for a value beyond those, and for a process that does not exist yet

  [[nodiscard]] const Access& at(std::int32_t value) const {
    return static_cast<std::uint32_t>(value) < by_value.size() ? by_value[static_cast<std::size_t>(value)]
                                                               : any;
  }
};

/// A proctype has at most this many Selected; further accesses count as any of their objects.
inline constexpr std::size_t most_selected = 64;

struct Footprint {
  Access fixed;
  std::uint64_t selected = 0;  ///< bits for the proctype's Selected

  Footprint& operator|=(const Footprint& other) noexcept {
    fixed |= other.fixed;
    selected |= other.selected;
    return *this;
  }
  friend bool operator==(const Footprint&, const Footprint&) = default;
};

struct Footprints {
  struct OfStep {
    /// When the step is about to be taken, or its guard is tested.
    Footprint now;
    /// Under fairness, as a write: the other end of its channel, at which it may let a process go on.
    Footprint wakes;
    /// It touches nothing that others can, and nothing that the request watches.
    bool is_local = true;
    /// It gives an event, or may change an atom or a watched variable.
    bool is_visible = false;
    /// A send or receive whose access includes the channel's other end.
    bool is_sensitive = false;
  };
  std::vector<OfStep> steps;
  std::vector<std::vector<Selected>> selected;  ///< by proctype
  /// By point: all that a process there may ever do, and the processes that it may start.
  std::vector<Footprint> futures;

  /// Adds to a footprint of the proctype, as any of its objects if the proctype has too many.
  void add(Footprint& footprint, Id proctype, Selected access);
  /// With each Selected as any of its objects.
  [[nodiscard]] Access widest(const Footprint& footprint, Id proctype) const;
};

[[nodiscard]] Footprints find_footprints(const System& system);

}  // namespace trawl::promela
