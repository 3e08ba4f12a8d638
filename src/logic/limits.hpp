#pragma once

#include <cstddef>

/// Past any of these a formula or automaton is refused with an InputError.
namespace trawl::logic::limit {

inline constexpr std::size_t nesting = 2'000;
inline constexpr std::size_t atoms = 1'024;
inline constexpr std::size_t states = 65'536;
/// Acceptance sets that one cycle must visit: about the number of `[]<>` that are assumed together.
inline constexpr std::size_t sets = 64;
/// Elementary steps of one translation. Counting them, and not seconds, refuses the same input everywhere.
inline constexpr std::size_t work = 100'000'000;

}  // namespace trawl::logic::limit
