#pragma once

#include <cstdint>
#include <optional>

#include "engine/bfs/search.hpp"

namespace trawl::engine {

class StateSpace;

/// Ways to the same result, which tests choose between.
struct CycleOptions {
  /// When one thread finishes the work, with Tarjan's algorithm and then for the lasso.
  enum class Tarjan : std::uint8_t { when_it_pays, at_once, never };
  Tarjan tarjan = Tarjan::when_it_pays;
  /// Keep edges as numbers where memory allows, and do not expand states again for each pass.
  bool keep_edges = true;
  /// Optional, and called on all ranks: a last look at the stored states.
  std::function<void(StateSpace&, const SearchResult&)> on_end;
};

/// The same on every rank.
struct CycleResult {
  /// `complete` also says that the search for a cycle came to its end.
  SearchResult search;
  /// A path into a cycle that is accepting by ModelTraits::acceptance and ModelTraits::requests.
  std::optional<Path> lasso;
};

/// Like search(), and then looks for an accepting cycle, unless it has found a Fault::violation. With a lossy
/// store only the scouts look. All ranks call it together.
[[nodiscard]] CycleResult search_cycles(const Model& model, Exchange& exchange, SearchOptions options,
                                        const CycleOptions& how = {});

}  // namespace trawl::engine
