#pragma once

#include "jobs/testgen/candidate.hpp"
#include "jobs/testgen/testgen.hpp"
#include "model/lts/system.hpp"

namespace trawl::testgen {

/// Tests before they are merged and minimised, but for some that were found equal on the way.
struct Draft {
  Alphabet alphabet;
  Goals goals;
  /// By Candidate::closing. If there are any, the symbols have their alternatives too.
  std::vector<std::string> closings;
  Candidates tests;
  /// This rank's runs without events, and their goals.
  std::uint64_t empty_traces = 0;
  std::vector<std::vector<Goal>> silent;

  void add(Candidate test);
  /// Collective. Throws CutShort if some rank's tests outgrow its memory.
  void add_all(Context& context, Candidates batch);

 private:
  std::size_t merge_at_ = std::size_t{1} << 16;
  std::uint64_t bytes_ = 0;
  std::uint64_t silent_bytes_ = 0;
};

/// Collective. Tests for the statements, states, transitions or ends of the model's graph. `system` is given
/// if the graph is its own, and the tests are to say what else it allows.
[[nodiscard]] Draft cover_graph(Context& context, const Model& model, const Options& options,
                                const iolts::System* system);

}  // namespace trawl::testgen
