#pragma once

#include <memory>

#include "model/automaton_reader.hpp"
#include "model/factored.hpp"

namespace trawl {

/// A Product's steps in parts: those of the system, with the automaton as a watcher.
[[nodiscard]] std::unique_ptr<FactoredStepper> factor_product(const Product::Layout& layout,
                                                              FactoredStepper& system,
                                                              AutomatonReader& reader);

}  // namespace trawl
