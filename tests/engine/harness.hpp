#pragma once

#include <gtest/gtest.h>

#include "engine/bfs/search.hpp"
#include "support/graph_model.hpp"
#include "support/reference_search.hpp"

namespace trawl::engine {

/// Options for searches that share the test's process.
inline SearchOptions test_options(unsigned threads = 1, StoreKind store = StoreKind::automatic) {
  return {.threads = threads, .memory = 256 << 20, .memory_covers_process = false, .store = store};
}

/// One of all the ways to keep states exactly.
inline void vary_store(SearchOptions& options, std::uint64_t number) {
  constexpr std::array kinds{StoreKind::flat, StoreKind::tree, StoreKind::packed};
  options.store = number % 5 < kinds.size() ? kinds[number % 5] : StoreKind::compact;
  options.folding = number % 5 == 3   ? Folding::always
                    : number % 5 == 4 ? Folding::on_disk
                                      : Folding::when_due;
  options.first_balancing = 8;
}

inline void expect_same_outcome(const SearchResult& actual, const SearchResult& expected) {
  EXPECT_EQ(actual.stop, expected.stop);
  EXPECT_EQ(actual.complete, expected.complete);
  EXPECT_EQ(actual.states, expected.states);
  EXPECT_EQ(actual.transitions, expected.transitions);
  EXPECT_EQ(actual.depth, expected.depth);
  EXPECT_TRUE(actual.findings == expected.findings);
}

/// Also checks that all ranks agree.
inline SearchResult search_on(int ranks, const Model& model, const SearchOptions& options,
                              std::uint64_t seed = 1) {
  if (ranks == 1) return search(model, *single_rank(), options);
  std::vector<SearchResult> results(ranks);
  simulate_ranks(ranks, seed,
                 [&](Exchange& exchange) { results[exchange.rank()] = search(model, exchange, options); });
  for (const SearchResult& result : results) expect_same_outcome(result, results.front());
  return results.front();
}

/// True if the path is one of the model's, and ends in that fault.
inline bool leads_to(const Model& model, const Path& path, Fault fault) {
  const auto stepper = model.stepper();
  Successors out;
  stepper->initial_states(out);
  Edge edge = out.edges()[path.initial];
  for (std::size_t step = 0; edge.has_target(); ++step) {
    const State state(out.target(edge).begin(), out.target(edge).end());
    out.clear();
    const Expansion expansion = stepper->expand(state, out);
    if (step == path.choices.size()) {
      return fault == Fault::deadlock ? expansion == Expansion::deadlock
                                      : fault == Fault::assertion && (edge.flags & edge_flag::assertion) != 0;
    }
    if (expansion == Expansion::partial) stepper->expand_rest(state, out);
    if (path.choices[step] >= out.size()) return false;
    edge = out.edges()[path.choices[step]];
    if (!edge.has_target() && step + 1 < path.choices.size()) return false;
  }
  return (fault == Fault::assertion && (edge.flags & edge_flag::assertion) != 0) ||
         (fault == Fault::error && (edge.flags & edge_flag::error) != 0) ||
         (fault == Fault::violation && (edge.flags & edge_flag::violation) != 0);
}

}  // namespace trawl::engine
