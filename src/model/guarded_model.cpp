#include "model/guarded_model.hpp"

#include <new>
#include <optional>

#include "model/wrapper.hpp"

namespace trawl {
namespace {

/// What the work has thrown, if anything. Lack of memory is no fault of the model's state.
template <class Work>
std::optional<std::string> exception_from(const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  }
}

class GuardedStepper final : public WrappingStepper {
 public:
  using WrappingStepper::WrappingStepper;

  Expansion expand(StateView state, Successors& out) override {
    Expansion expansion = Expansion::complete;
    guard(out, [&](Successors& edges) { expansion = inner().expand(state, edges); });
    return expansion;
  }

  void expand_rest(StateView state, Successors& out) override {
    guard(out, [&](Successors& edges) { inner().expand_rest(state, edges); });
  }

 private:
  template <class Expand>
  static void guard(Successors& out, const Expand& expand) {
    try {
      expand(out);
    } catch (const std::exception&) {
      // A full buffer calls the search, whose own failures must not pass for the model's.
      Successors ignored(64, 1024, [](Successors&) {});
      if (!exception_from([&] { expand(ignored); })) throw;
      out.add_blank(0).flags = edge_flag::error;
    }
  }
};

class GuardedDescriber final : public Describer {
 public:
  explicit GuardedDescriber(const Model& model) : stepper_(model.stepper()), inner_(model.describer()) {}

  StepStory step(StateView source, std::uint32_t choice) override {
    Successors edges;
    const std::optional<std::string> thrown = exception_from([&] {
      if (stepper_->expand(source, edges) == Expansion::partial) stepper_->expand_rest(source, edges);
    });
    if (!thrown) return inner_->step(source, choice);
    if (choice >= edges.size())
      return {.parts = {{.text = "(the next move)"}}, .error = "the model throws an exception: " + *thrown};
    // A describer that expands the state again meets the same exception.
    StepStory story;
    (void)exception_from([&] { story = inner_->step(source, choice); });
    return story;
  }
  StepStory start(std::uint32_t initial) override { return inner_->start(initial); }
  std::vector<Variable> variables(StateView state) override { return inner_->variables(state); }
  std::vector<Position> positions(StateView state) override { return inner_->positions(state); }
  bool equivalent(StateView a, StateView b) override { return inner_->equivalent(a, b); }

 private:
  std::unique_ptr<Stepper> stepper_;
  std::unique_ptr<Describer> inner_;
};

class GuardedModel final : public WrappingModel {
 public:
  using WrappingModel::WrappingModel;

  std::unique_ptr<Stepper> stepper() const override {
    return std::make_unique<GuardedStepper>(inner().stepper());
  }
  std::unique_ptr<Describer> describer() const override {
    return std::make_unique<GuardedDescriber>(inner());
  }
};

}  // namespace

std::shared_ptr<const Model> with_exceptions_as_errors(std::shared_ptr<const Model> model) {
  return std::make_shared<GuardedModel>(std::move(model));
}

}  // namespace trawl
