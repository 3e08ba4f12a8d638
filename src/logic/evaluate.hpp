#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "logic/automaton.hpp"
#include "logic/formula.hpp"

namespace trawl::logic {

/// What a run looks like to a formula.
struct Word {
  std::size_t length = 0;
  /// The position that follows the last one. Without it, the word is a prefix, and anything may follow.
  std::optional<std::size_t> loop;
  std::function<bool(std::size_t position, std::uint32_t atom)> holds;
};

enum class Truth : std::uint8_t { no, open, yes };

/// By the meaning of the operators, with no automaton. Only a prefix can leave the answer open, and it does
/// so too where it takes reasoning to see that nothing can follow, as with `<> (a && !a)`.
[[nodiscard]] Truth evaluate(const Formula& formula, const Word& word);

/// Whether a simplified automaton accepts. For a prefix: yes if it gets to the sink, no if it gets stuck.
[[nodiscard]] Truth accepts(const Automaton& automaton, const Word& word);

/// The letters that satisfy a formula without temporal operators. Adds new atoms to the automaton's.
[[nodiscard]] Condition condition_of(const Formula& formula, Automaton& automaton);

}  // namespace trawl::logic
