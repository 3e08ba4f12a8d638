#pragma once

#include <cstdint>
#include <vector>

#include "base/diagnostic.hpp"
#include "trawl/successors.hpp"

namespace trawl {

/// For a Describer that can tell what is legal in a step, but unlikely to be meant.
class StepWarnings {
 public:
  virtual ~StepWarnings() = default;
  /// Of the model's initial values.
  [[nodiscard]] virtual std::vector<Diagnostic> initial_warnings() = 0;
  /// Of the edge that Describer::step() tells.
  [[nodiscard]] virtual std::vector<Diagnostic> warnings(StateView source, std::uint32_t choice) = 0;
};

}  // namespace trawl
