#pragma once

#include <cstring>

#include "lang/promela/run/system.hpp"

// A transition with an inner cycle can go on for ever, and can give events without end. Neither fits in one
// edge, so such a transition is cut, and an inside state is stored where it is cut. That state is the one in
// which the transition began, since a property sees nothing else, with a header that says how it goes on.
namespace trawl::promela {

/// The header, at Layout::inside. It is all zero in any other state.
struct Inside {
  /// The size of the state in which the transition began. Any further bytes are the state that it has
  /// reached.
  std::uint32_t outer_size = 0;
  /// If the transition never ends, 1 more than the index of its cycle in AtomicGraph::loops().
  std::uint32_t loop = 0;
  std::uint8_t pid = 0;      ///< the process that has control, or that began the walk which found the loop
  std::uint8_t marks = 0;    ///< the `accept` and `progress` labels that count in this state
  std::uint8_t timeout = 0;  ///< that walk began with `timeout` true
  std::uint8_t runner = 0;   ///< the process that goes round the loop

  [[nodiscard]] explicit operator bool() const noexcept { return outer_size != 0; }
};
static_assert(std::has_unique_object_representations_v<Inside>, "padding would make equal states differ");

[[nodiscard]] inline Inside inside_of(const Layout& layout, const std::byte* state) noexcept {
  Inside inside;
  if (layout.inside != none) std::memcpy(&inside, state + layout.inside, sizeof inside);
  return inside;
}

/// The state in which the transition began, as it was.
[[nodiscard]] inline State outer_state(const Layout& layout, StateView state) {
  const Inside inside = inside_of(layout, state.data());
  State outer(state.begin(), inside ? state.begin() + inside.outer_size : state.end());
  if (inside) std::memset(outer.data() + layout.inside, 0, sizeof inside);
  return outer;
}

/// `outer` may be an inside state itself. Fills in Inside::outer_size.
[[nodiscard]] inline State inside_state(const Layout& layout, StateView outer, Inside inside,
                                        StateView reached) {
  State state = outer_state(layout, outer);
  inside.outer_size = static_cast<std::uint32_t>(state.size());
  std::memcpy(state.data() + layout.inside, &inside, sizeof inside);
  state.insert(state.end(), reached.begin(), reached.end());
  return state;
}

}  // namespace trawl::promela
