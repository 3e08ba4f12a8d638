#include "model/lts/set_model.hpp"

namespace trawl::iolts {
namespace {

class SetDescriber : public Describer {
 public:
  explicit SetDescriber(const SetModel& model) : model_(model), stepper_(model.stepper()) {}

  StepStory step(StateView source, std::uint32_t choice) override {
    Successors successors;
    stepper_->expand(source, successors);
    StepStory story{.error = model_.remark(SetModel::Remark::failure)};
    for (const Event& event : successors.events(successors.edges()[choice]))
      story.parts.push_back({.text = Symbol::decode(event.label).display()});
    return story;
  }
  std::vector<Variable> variables(StateView /*state*/) override { return {}; }

 private:
  const SetModel& model_;
  std::unique_ptr<Stepper> stepper_;
};

}  // namespace

std::string SetModel::remark(Remark kind) const {
  const std::lock_guard lock(mutex_);
  return remarks_[static_cast<std::size_t>(kind)];
}

void SetModel::add_remark(Remark kind, const std::string& text) const {
  const std::lock_guard lock(mutex_);
  std::string& least = remarks_[static_cast<std::size_t>(kind)];
  if (least.empty() || text < least) least = text;
}

std::unique_ptr<Describer> SetModel::describer() const { return std::make_unique<SetDescriber>(*this); }

void SetStepper::initial_states(Successors& out) { add_edges(nullptr, out); }

Expansion SetStepper::expand(StateView state, Successors& out) {
  return add_edges(&state, out) == 0 ? Expansion::proper_end : Expansion::complete;
}

std::size_t SetStepper::add_edges(const StateView* state, Successors& out) {
  std::vector<Successor> found;
  const auto failed = [&](SetModel::Remark kind, const std::exception& cause) {
    model_.add_remark(kind, cause.what());
    found = {{.flags = kind == SetModel::Remark::gave_up ? edge_flag::gave_up : edge_flag::error}};
  };
  try {
    found = state == nullptr ? starts() : successors(as_text(*state));
  } catch (const ClosureTooLarge& cause) {
    failed(SetModel::Remark::gave_up, cause);
  } catch (const ModelFailure& cause) {
    failed(SetModel::Remark::failure, cause);
  } catch (const ArithmeticError& cause) {
    failed(SetModel::Remark::failure, cause);
  }
  for (const Successor& successor : found) {
    out.add(as_state(successor.target)).flags = successor.flags;
    if (!successor.symbol.empty()) out.add_event({successor.symbol});
  }
  return found.size();
}

}  // namespace trawl::iolts
