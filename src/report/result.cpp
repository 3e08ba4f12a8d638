#include "report/result.hpp"

#include <algorithm>
#include <array>

namespace trawl {
namespace {

/// In the order of SearchEnd.
constexpr std::array<std::string_view, 9> search_end_names{"finished",     "violation",   "step_limit",
                                                           "state_limit",  "depth_limit", "time_limit",
                                                           "memory_limit", "disk_limit",  "interrupted"};
static_assert(search_end_names.size() == static_cast<std::size_t>(SearchEnd::interrupted) + 1);

}  // namespace

std::string_view name_of(SearchEnd end) { return search_end_names.at(static_cast<std::size_t>(end)); }

SearchEnd search_end_named(std::string_view name) {
  const auto* const found = std::ranges::find(search_end_names, name);
  if (found == search_end_names.end()) throw JsonError("expected the reason why a search ended");
  return static_cast<SearchEnd>(found - search_end_names.begin());
}

std::string_view name_of(Verdict verdict) {
  return verdict == Verdict::holds ? "holds" : verdict == Verdict::violated ? "violated" : "unknown";
}

Verdict Result::verdict() const {
  Verdict worst = at_best;
  for (const PropertyResult& property : properties) worst = std::max(worst, property.verdict);
  return worst;
}

}  // namespace trawl
