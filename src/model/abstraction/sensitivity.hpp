// A class of an `int` has too many values to try. But if a model only adds small amounts to a variable, and
// compares it with small numbers, then two values that are far from all those numbers and from the ends of
// all classes, and have none of them in between, take the same steps into the same classes. So it is enough
// to try the values around those points. This is the argument behind the regions of Alur and Dill (1994).

#pragma once

#include <optional>

#include "model/abstraction/classes.hpp"

namespace trawl::abstraction {

/// All that one transition, and the atoms, can find out about a variable.
struct Sensitivity {
  /// The values that it is compared with.
  std::vector<ValueRange> thresholds;
  /// The most that is added to it or taken from it before a comparison, or in all.
  std::int64_t drift = 0;
  /// A multiple of every divisor whose remainder is taken.
  std::int64_t period = 1;
};

/// A Model may also be this.
class AnalysedVariables {
 public:
  virtual ~AnalysedVariables() = default;
  /// For Request::variables[index]. Nothing if the model uses it in any other way.
  [[nodiscard]] virtual std::optional<Sensitivity> sensitivity(std::size_t index) const = 0;
};

/// Sets ValueClass::telling.
void choose_telling_values(AbstractVariable& variable, const Sensitivity& sensitivity);

}  // namespace trawl::abstraction
