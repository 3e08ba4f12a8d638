#pragma once

#include "jobs/testgen/candidate.hpp"
#include "jobs/testgen/testgen.hpp"
#include "model/lts/system.hpp"

namespace trawl::testgen {

/// Tests before they are merged and minimised, but for some that were found equal on the way.
struct Draft {
  Alphabet alphabet;
  Goals goals;
  Candidates tests;
  /// This rank's runs without events, and their goals.
  std::uint64_t empty_traces = 0;
  std::vector<Goal> silent;

  void add(Candidate test);

 private:
  std::size_t merge_at_ = std::size_t{1} << 16;
};

/// Collective. Tests for the statements, states, transitions or ends of the model's graph.
[[nodiscard]] Draft cover_graph(Job& job, const Model& model, const Options& options);

}  // namespace trawl::testgen
