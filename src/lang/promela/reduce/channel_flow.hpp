#pragma once

#include <optional>

#include "lang/promela/run/system.hpp"

namespace trawl::promela {

/// Channels are *handed down* if a process gets another's channel only as an argument of `run`, and no
/// channel serves as a number. Whoever holds a channel is then its owner or younger, and so is removed first:
/// no channel is used after its end, and its number means nothing.
///
/// Returns a place that keeps this from being so. It must be asked before constants are propagated.
[[nodiscard]] std::optional<Place> where_channels_escape(const System& system);

}  // namespace trawl::promela
