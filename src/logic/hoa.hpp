#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "logic/automaton.hpp"

namespace trawl::logic {

/// An automaton in the Hanoi Omega-Automata format, version 1.
struct HoaFile {
  struct Proposition {
    std::string text;
    std::uint32_t line = 0;
  };
  /// Simplified. Its atoms are indices into `propositions`.
  Automaton automaton;
  std::vector<Proposition> propositions;
};

/// Whether the text starts as that format does.
[[nodiscard]] bool looks_like_hoa(std::string_view text);

/// Reads one automaton with Büchi or generalised Büchi acceptance. Throws InputError, with a place in `file`.
[[nodiscard]] HoaFile read_hoa(std::string text, std::string file);

/// `names[atom]` is the proposition for an atom. The text can grow exponentially with the number of sets.
[[nodiscard]] std::string write_hoa(Automaton automaton, const std::vector<std::string>& names);

}  // namespace trawl::logic
