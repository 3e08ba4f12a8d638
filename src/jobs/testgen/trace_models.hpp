#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "jobs/testgen/candidate.hpp"
#include "model/lts/set_model.hpp"

/// Deterministic models: two paths never have one trace, and a state's edges are in label order. Where a test
/// may stop, the first edge has a Symbol of kind `end`, whose detail is its goals by iolts::append_number().
namespace trawl::testgen {

/// Which complete runs are tests.
struct RunFilter {
  /// The goals of a run that ends in this state. If there are none, it is no test.
  std::function<std::vector<Goal>(StateView)> goals;
  /// No run from this state is one.
  std::function<bool(StateView)> hopeless;
};

struct TraceOptions {
  std::optional<std::uint64_t> depth;
  /// Steps list their alternatives.
  bool with_alternatives = false;
  /// A run that goes on at `depth` is no test.
  bool complete_runs = false;
  /// Without it, every complete run is a test, and so is every run of `depth` events. It is called once for
  /// each thread.
  std::function<RunFilter()> filter;
};

/// The sets of configurations that the system's traces lead to.
[[nodiscard]] std::unique_ptr<iolts::SetModel> determinised(iolts::System system, TraceOptions options);

struct Derivation {
  std::uint64_t depth = 0;   ///< labels
  std::uint64_t offers = 0;  ///< in each gap
  /// Only the tests that no longer one contains.
  bool longest_only = false;
};

/// The sets that the suspension traces lead to; each step says what the relation allows there. With a
/// derivation, the paths are the linear ioco tests. Without, no edge is an `end`.
[[nodiscard]] std::unique_ptr<iolts::SetModel> suspension_model(iolts::System system,
                                                                iolts::Relation relation,
                                                                std::optional<Derivation> derivation);

}  // namespace trawl::testgen
