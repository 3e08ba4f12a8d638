#pragma once

#include <span>
#include <string>

#include "lang/promela/run/effects.hpp"

namespace trawl::promela {

/// Whether the request observes the message or the printed text of a step that was executed.
[[nodiscard]] bool gives_event(const System& system, const Happening& happening);

/// A text that is the same for two runs only if they give the same messages and printed text.
[[nodiscard]] std::string event_key(const System& system, std::span<const Happening> happenings);

/// Attaches the observed messages and printed lines to the edge that was added last.
void add_events(const System& system, std::span<const Happening> happenings, Successors& out);

}  // namespace trawl::promela
