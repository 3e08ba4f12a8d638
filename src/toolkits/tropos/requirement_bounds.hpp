#pragma once

#include "toolkits/tropos/requirement_attack.hpp"

namespace trawl::tropos {

/// Collective. Nothing if the bounds cut off no run of the process. Else what stands in for each answer that
/// says there is no scenario.
[[nodiscard]] std::optional<Answer> doubt_bounds(const CheckContext& context, const Problem& problem,
                                                 std::vector<SearchReport>& searches);

}  // namespace trawl::tropos
