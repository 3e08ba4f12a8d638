#include "model/coverage.hpp"

#include <algorithm>

namespace trawl {

std::vector<CoveredStatement> statements_by_coverage(const Model& model,
                                                     std::span<const std::uint8_t> coverage,
                                                     Executed executed,
                                                     bool (*wanted)(CoveredStatement::Kind)) {
  const auto* const many = dynamic_cast<const ManyStatements*>(&model);
  std::vector<CoveredStatement> all;
  if (many == nullptr && !coverage.empty()) {
    all = model.statements();
    coverage = coverage.first(std::min(all.size(), coverage.size()));
  }
  std::vector<CoveredStatement> found;
  // Growing would hold the list twice.
  if (executed == Executed::no) found.reserve(static_cast<std::size_t>(std::ranges::count(coverage, 0)));
  for (std::size_t i = 0; i < coverage.size(); ++i) {
    if ((coverage[i] != 0) != (executed == Executed::yes)) continue;
    CoveredStatement statement = many != nullptr ? many->statement(i) : std::move(all[i]);
    if (wanted(statement.kind)) found.push_back(std::move(statement));
  }
  return found;
}

}  // namespace trawl
