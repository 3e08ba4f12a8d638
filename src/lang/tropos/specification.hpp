#pragma once

#include "lang/tropos/ground/problem.hpp"
#include "model/specification.hpp"

namespace trawl::tropos {

enum class Method : std::uint8_t { automatic, snapshot, unrolling, explicit_search };

/// A model, perhaps with a process, within its bounds. It has no runs of its own to walk.
class RequirementsSpecification : public Specification {
 public:
  /// The model is the first file. `process` may be null. Throws InputError.
  RequirementsSpecification(const Sources& read, const Process* process);

  [[nodiscard]] std::unique_ptr<Model> build(const Request& request) const override;
  /// Throws InputError.
  [[nodiscard]] ClassId task_named(const std::string& name) const;

  SourceMap sources;
  Requirements model;
  std::vector<std::uint32_t> bounds;
  std::optional<Problem> problem;
  Method method = Method::automatic;
  /// The most states to unroll, if the user says.
  std::optional<std::size_t> longest_unrolling;

 private:
  void apply(const OutsideText& setting);
  void set_bound(std::string_view name, std::uint32_t bound);

  std::string task_;
};

[[nodiscard]] std::vector<Setting> settings();

/// A model with this one run. Its first step makes the scenario's first state.
[[nodiscard]] std::shared_ptr<const Model> scenario_model(std::shared_ptr<const Problem> problem,
                                                          Scenario scenario);
[[nodiscard]] Path path_of(const Scenario& scenario);

}  // namespace trawl::tropos
