#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jobs/suite/pattern.hpp"
#include "jobs/testgen/trace_models.hpp"
#include "logic/automaton.hpp"
#include "model/wrapper.hpp"

namespace trawl::testgen {

/// An automaton over events that steers the choice of tests.
struct PurposeAutomaton {
  struct Node {
    std::vector<std::pair<suite::Patterns, std::uint32_t>> edges;  ///< the first that matches is taken
    bool accepts = false;
    bool refuses = false;
  };
  std::uint32_t initial = 0;
  std::vector<Node> nodes;
};

/// Tells from a run whether it meets one goal.
struct Watcher {
  enum class Kind : std::uint8_t { condition, assertion, purpose, formula };
  Kind kind = Kind::assertion;
  /// For a condition, its place in Request::atoms; for a purpose, the node to reach.
  std::uint32_t index = 0;
  std::shared_ptr<const PurposeAutomaton> purpose;
  /// It accepts the runs that meet the goal. Its atoms are places in Request::atoms.
  std::shared_ptr<const logic::Automaton> formula;
};

/// A model whose events are Symbols, in step with watchers. They are deterministic, so edges keep their
/// choices.
class WatchedModel : public WrappingModel {
 public:
  enum class Mode : std::uint8_t {
    /// A state in which the first watcher's goal is met has just one edge, with edge_flag::violation. One in
    /// which
    /// it can no longer be met is a dead end.
    to_first_goal,
    whole_runs,
  };

  /// `atoms` is the size of Request::atoms.
  WatchedModel(std::shared_ptr<const Model> model, std::vector<Watcher> watchers, std::size_t atoms,
               Mode mode)
      : WrappingModel(std::move(model)), watchers_(std::move(watchers)), atoms_(atoms), mode_(mode) {}

  [[nodiscard]] std::unique_ptr<Stepper> stepper() const override;
  [[nodiscard]] std::unique_ptr<Describer> describer() const override;
  [[nodiscard]] ModelTraits traits() const override {
    return {.single_threaded = inner().traits().single_threaded};
  }

  /// For one thread. A goal is a watcher's place; a formula sees the run's last state repeat for ever.
  [[nodiscard]] RunFilter filter() const;

 private:
  class WatchingStepper;

  std::vector<Watcher> watchers_;
  std::size_t atoms_;
  Mode mode_;
};

}  // namespace trawl::testgen
