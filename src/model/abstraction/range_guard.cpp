#include "model/abstraction/range_guard.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/full_expansion.hpp"
#include "model/wrapper.hpp"

namespace trawl::abstraction {
namespace {

/// Empty if every variable is in its range.
std::string range_error(const Partition& partition, Stepper& stepper, StateView state) {
  for (std::size_t i = 0; i < partition.size(); ++i) {
    const AbstractVariable& variable = partition[i];
    if (const std::int64_t value = stepper.read(state, i);
        variable.declared && !variable.declared->has(value))
      return fmt::format("{} = {} is outside the range {} of {}:{}", variable.name, value,
                         variable.declared->text(), variable.origin.place.file, variable.origin.place.line);
  }
  return "";
}

class GuardingStepper final : public WrappingStepper {
 public:
  GuardingStepper(std::unique_ptr<Stepper> wrapped, const Partition& partition)
      : WrappingStepper(std::move(wrapped)), partition_(partition) {}

  void initial_states(Successors& out) override {
    inner().initial_states(steps_);
    hand_over(out);
  }
  Expansion expand(StateView state, Successors& out) override {
    const Expansion expansion = inner().expand(state, steps_);
    hand_over(out);
    return expansion;
  }
  void expand_rest(StateView state, Successors& out) override {
    inner().expand_rest(state, steps_);
    hand_over(out);
  }

 private:
  void hand_over(Successors& out) {
    for (const Edge& step : steps_.edges()) {
      if (step.has_target() && !range_error(partition_, inner(), steps_.target(step)).empty()) {
        copy_edge(step, {}, out).flags |= edge_flag::error;
        continue;
      }
      copy_edge(step, steps_.target(step), out);
      for (const Event& event : steps_.events(step)) out.add_event(event);
    }
    steps_.clear();
  }

  const Partition& partition_;
  Successors steps_;
};

class GuardingDescriber final : public Describer {
 public:
  GuardingDescriber(const Model& model, const Partition& partition)
      : partition_(partition), stepper_(model.stepper()), inner_(model.describer()) {}

  StepStory start(std::uint32_t initial) override {
    Successors steps;
    stepper_->initial_states(steps);
    return with_error(inner_->start(initial), steps, initial);
  }
  StepStory step(StateView source, std::uint32_t choice) override {
    Successors steps;
    expand_fully(*stepper_, source, steps);
    return with_error(inner_->step(source, choice), steps, choice);
  }
  std::vector<Variable> variables(StateView state) override { return inner_->variables(state); }
  std::vector<Position> positions(StateView state) override { return inner_->positions(state); }
  bool equivalent(StateView a, StateView b) override { return inner_->equivalent(a, b); }

 private:
  StepStory with_error(StepStory story, const Successors& steps, std::uint32_t choice) {
    if (const Edge& edge = steps.edges()[choice]; edge.has_target())
      story.error = range_error(partition_, *stepper_, steps.target(edge));
    return story;
  }

  const Partition& partition_;
  std::unique_ptr<Stepper> stepper_;
  std::unique_ptr<Describer> inner_;
};

class GuardedModel final : public WrappingModel {
 public:
  GuardedModel(std::unique_ptr<Model> model, std::shared_ptr<const Partition> partition)
      : WrappingModel(std::move(model)), partition_(std::move(partition)) {}

  std::unique_ptr<Stepper> stepper() const override {
    return std::make_unique<GuardingStepper>(inner().stepper(), *partition_);
  }
  std::unique_ptr<Describer> describer() const override {
    return std::make_unique<GuardingDescriber>(inner(), *partition_);
  }

 private:
  std::shared_ptr<const Partition> partition_;
};

}  // namespace

std::unique_ptr<Model> guard_ranges(std::unique_ptr<Model> model,
                                    std::shared_ptr<const Partition> partition) {
  if (std::ranges::none_of(*partition, [](const AbstractVariable& one) { return one.declared.has_value(); }))
    return model;
  return std::make_unique<GuardedModel>(std::move(model), partition);
}

}  // namespace trawl::abstraction
