#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/abstraction/classes.hpp"
#include "model/wrapper.hpp"

// Existential abstraction (Clarke, Grumberg and Long 1994): two labels are joined if any states that bear
// them are. Every concrete run then has an abstract one, but not the other way round.

namespace trawl::abstraction {

/// For each label, reachable states that between them do all that its reachable states do.
using Witnesses = std::map<State, std::vector<State>>;

/// A model whose states are the labels of another's.
///
/// Where only some of a label's states are stuck, an edge leads to a copy of the label that is stuck. So it
/// is flagged as a deadlock, and repeats for a formula. Edges have neither events nor actors.
class AbstractModel final : public WrappingModel {
 public:
  /// `concrete` must not expand partially, and `atoms` has the text of each of its Request::atoms. A label
  /// stands for every combination of its classes' values, or for its `witnesses` if those are given. The
  /// partition must outlive the model.
  AbstractModel(std::shared_ptr<const Model> concrete, const Partition& partition,
                std::vector<std::string> atoms, std::optional<Witnesses> witnesses = {});

  /// A state with too many combinations has one edge, with edge_flag::gave_up. Stepper::evaluate() fails on
  /// it, and wherever an atom differs among a label's states.
  [[nodiscard]] std::unique_ptr<Stepper> stepper() const override;
  /// It names classes in place of values, and cannot tell steps.
  [[nodiscard]] std::unique_ptr<Describer> describer() const override;
  /// A concrete run with the same labels, which goes round a cycle until a concrete state repeats. Throws
  /// InputError if an atom differs among the states of the last label, and TooManyCombinations.
  [[nodiscard]] std::optional<Path> confirm(const Path& path) const override;

  struct TooManyCombinations {};

 private:
  class LabelStepper;

  const Partition& partition_;
  std::vector<std::string> atoms_;
  std::optional<Witnesses> witnesses_;
};

/// What a concrete state does, with labels for targets: a string for each edge, for how it stops, and for the
/// values of its atoms. Witnesses need a state for each fact about a label.
[[nodiscard]] std::vector<std::string> facts_about(StateView state, const Partition& partition,
                                                   Stepper& stepper, std::size_t atoms);

}  // namespace trawl::abstraction
