#pragma once

#include "lang/msc/chart.hpp"
#include "model/specification.hpp"

namespace trawl::msc {

/// Models in step with the instances of an assertion, which follow the events that its bindings match.
///
/// A step on which an instance fails has edge_flag::violation. So has one further step from a state without
/// successors, if the running timers then bring a failure. Coverage is a byte for each rule.
class ObservedSpecification : public Specification {
 public:
  struct Settings {
    Observation events;
    std::size_t instances = 1;
    /// Failures are no violations. Instead the atoms 0 and 1 take turns whenever an open instance closes.
    bool for_liveness = false;
  };
  /// Throws InputError for a bad pattern.
  ObservedSpecification(std::shared_ptr<const Specification> system, Chart chart, Settings settings);

  [[nodiscard]] std::unique_ptr<Model> build(const Request& request) const override;
  /// A scenario file in which the instance that fails on this path fails too.
  [[nodiscard]] std::string scenario(const Model& model, const Path& path) const;

  struct Shared;

 private:
  std::shared_ptr<const Shared> shared_;
};

}  // namespace trawl::msc
