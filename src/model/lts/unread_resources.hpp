#pragma once

#include "model/lts/automaton.hpp"

namespace trawl::iolts {

/// An automaton with the same suspension traces, in which the resources that nothing reads never change.
/// Those would only tell apart configurations that can do the same, often without end.
[[nodiscard]] Automaton without_unread_resources(Automaton automaton);

}  // namespace trawl::iolts
