#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "logic/conditions.hpp"
#include "logic/formula.hpp"
#include "logic/transition.hpp"

namespace trawl::logic {

/// A generalised Büchi automaton with acceptance on transitions. It starts in state 0, and accepts an endless
/// word if some run on it passes through every acceptance set again and again.
struct Automaton {
  /// The caller's atom for each variable of the conditions.
  std::vector<std::uint32_t> atoms;
  Conditions conditions;
  /// The transitions that leave each state.
  std::vector<std::vector<Transition>> states;
  std::uint32_t sets = 1;
  /// A state that accepts whatever follows. Set by simplify().
  std::optional<std::uint32_t> sink;

  /// A bit for each set. Requires sets <= 64.
  [[nodiscard]] std::uint64_t all_marks() const { return sets == 0 ? 0 : ~std::uint64_t{0} >> (64 - sets); }
  /// The sets that hold a transition on a letter of its guard.
  [[nodiscard]] std::uint64_t marks(const Label& label, Letter letter) const;
};

/// A strongly connected component of an automaton.
struct Component {
  enum class Kind : std::uint8_t {
    transient,  ///< it has no cycle
    rejecting,  ///< no cycle in it is accepting
    weak,       ///< every cycle in it is accepting
    strong,     ///< some are
  };
  Kind kind = Kind::transient;
  std::vector<std::uint32_t> members;

  [[nodiscard]] bool accepting() const { return kind == Kind::weak || kind == Kind::strong; }
};

struct Decomposition {
  /// Those that state 0 reaches; each comes after all that it leads to.
  std::vector<Component> components;
  /// By state, the index of its component.
  std::vector<std::uint32_t> component_of;
};

[[nodiscard]] Decomposition decompose(const Automaton& automaton);

/// True if only the sink accepts, so that every accepted word has a finite prefix that settles the matter.
[[nodiscard]] bool is_terminal(const Automaton& automaton);

/// Keeps the language. Afterwards every state accepts some word, unless the automaton accepts none; only
/// transitions inside accepting components are in any set; and there are at most 64 sets. Throws InputError
/// if more are needed.
void simplify(Automaton& automaton);

/// A simplified automaton for the words that satisfy the formula. Throws InputError past logic/limits.hpp.
[[nodiscard]] Automaton translate(const Formula& formula);

}  // namespace trawl::logic
