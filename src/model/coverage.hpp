#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "trawl/model.hpp"

namespace trawl {

/// For a Model with too many statements to list them all at once, such as an automaton that a program wrote.
class ManyStatements {
 public:
  virtual ~ManyStatements() = default;
  /// Model::statements()[index].
  [[nodiscard]] virtual CoveredStatement statement(std::size_t index) const = 0;
};

enum class Executed : bool { no, yes };

/// The statements that `wanted` accepts, among those that a search's coverage shows as executed, or as not.
[[nodiscard]] std::vector<CoveredStatement> statements_by_coverage(const Model& model,
                                                                   std::span<const std::uint8_t> coverage,
                                                                   Executed executed,
                                                                   bool (*wanted)(CoveredStatement::Kind));

}  // namespace trawl
