#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/net/exchange.hpp"

namespace trawl::suite {

/// Collective. What each rank passed, by rank.
[[nodiscard]] std::vector<std::string> gather_texts(engine::Exchange& exchange, std::string_view mine);
/// Collective. The least text that is not empty.
[[nodiscard]] std::string least_text(engine::Exchange& exchange, std::string_view mine);
/// Collective. What each rank passed, on rank 0 alone.
[[nodiscard]] std::vector<std::string> texts_to_first(engine::Exchange& exchange, std::string_view mine);

/// Collective. Does this rank's own work. If any rank's throws InputError, all throw the same one.
void fail_together(engine::Exchange& exchange, const std::function<void()>& work);

}  // namespace trawl::suite
