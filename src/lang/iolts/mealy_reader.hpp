#pragma once

#include "model/lts/automaton.hpp"

namespace trawl::iolts {

/// A Mealy machine in Graphviz's notation, as LearnLib and AALpy write it. Each `INPUT / OUTPUT` becomes the
/// input, a state in between, and the output. Throws InputError.
[[nodiscard]] Automaton read_mealy(const std::string& file, std::string_view text);

}  // namespace trawl::iolts
