#pragma once

#include <cstdint>
#include <optional>

#include "model/replay.hpp"
#include "report/console.hpp"

namespace trawl {

/// What the user wants at a choice.
struct Answer {
  enum class Kind : std::uint8_t { take, random, back, quit };
  Kind kind = Kind::quit;
  std::uint32_t number = 0;  ///< the edge to take, or how many choices to leave to chance
};

/// Lists the edges from the narrator's state, and reads standard input until it has an answer.
[[nodiscard]] Answer ask_for_step(Console& console, Narrator& narrator);

}  // namespace trawl
