#pragma once

#include <cstdint>

#include "logic/automaton.hpp"

namespace trawl::logic {

enum class Stuttering : std::uint8_t { ignored, noticed, too_large };

/// Whether it matters to the automaton how often a letter repeats. It need not be simplified.
///
/// `ignored` says that words which differ only in that are accepted alike. It also promises what turning a
/// reduced counterexample into a full one needs: if a prefix takes the automaton to its sink, or anywhere,
/// then so does that prefix with letters repeated.
[[nodiscard]] Stuttering stuttering_of(Automaton automaton);

}  // namespace trawl::logic
