#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/lts/set_model.hpp"

namespace trawl::iolts {

/// A suspension trace of the specification, and then an observation that breaks the relation.
struct Witness {
  struct Step {
    std::vector<std::string> exchanges;  ///< what the implementation trades before it
    std::string label;                   ///< "?a", "!x" or "delta"
  };
  std::vector<Step> steps;
  /// What the specification allows in place of the last step.
  std::vector<std::string> allowed;
  Value actual;
  /// Empty if the observation itself is not allowed.
  std::vector<Value> required;
};

/// The pairs of a configuration of the implementation and the set that the specification can be in after the
/// same trace. An edge is any silent moves and one visible step; it has edge_flag::violation if the step is
/// an observation that the set does not allow, or whose value is too low.
///
/// Where a settled configuration of the implementation lacks an input, it ignores that input, and the model
/// has a Remark::completion.
class ConformanceModel : public SetModel {
 public:
  ConformanceModel(System implementation, System specification, Relation relation, Compare compare)
      : implementation_(std::move(implementation)),
        specification_(std::move(specification)),
        relation_(relation),
        compare_(compare) {}

  [[nodiscard]] std::unique_ptr<Stepper> stepper() const override;
  /// The path must end with a violation.
  [[nodiscard]] Witness explain(const Path& path) const;

 private:
  class PairStepper;

  System implementation_;
  System specification_;
  Relation relation_;
  Compare compare_;
};

}  // namespace trawl::iolts
