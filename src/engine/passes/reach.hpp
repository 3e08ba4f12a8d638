#pragma once

#include <optional>

#include "engine/bfs/search.hpp"

namespace trawl::engine {

struct ReachResult {
  /// `complete` also says that the answer is known.
  SearchResult search;
  /// A shortest path to a state from which no goal can be reached.
  std::optional<Path> astray;
};

/// Whether a goal, a state where the model's first atom is true, stays within reach of every state. All ranks
/// call it together.
[[nodiscard]] ReachResult search_out_of_reach(const Model& model, Exchange& exchange, SearchOptions options);

}  // namespace trawl::engine
