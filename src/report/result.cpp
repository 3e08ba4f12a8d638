#include "report/result.hpp"

#include <algorithm>

namespace trawl {

std::string_view name_of(Verdict verdict) {
  return verdict == Verdict::holds ? "holds" : verdict == Verdict::violated ? "violated" : "unknown";
}

Verdict Result::verdict() const {
  Verdict worst = at_best;
  for (const PropertyResult& property : properties) worst = std::max(worst, property.verdict);
  return worst;
}

}  // namespace trawl
