#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace trawl::promela {

/// Our C for those of pan's helpers that the model mentions. Modex turns pthreads and malloc() into calls of
/// them. It needs `now`, `_this` and tw_report().
[[nodiscard]] std::string pan_functions(const std::function<bool(std::string_view name)>& is_mentioned);

}  // namespace trawl::promela
