#pragma once

#include <memory>
#include <utility>

#include "trawl/model.hpp"

namespace trawl {

/// Adds an edge like `edge`, without its events, that leads to `target`.
inline Edge& copy_edge(const Edge& edge, StateView target, Successors& out) {
  Edge& copy = out.add(target);
  copy.flags = edge.flags;
  copy.initiator = edge.initiator;
  copy.actors = edge.actors;
  copy.marks = edge.marks;
  return copy;
}

/// A base for a Stepper that wraps another. It passes on every call but factored(), whose parts would be the
/// inner model's steps and not the wrapper's. tests/commands/test_layers.py fails if a method is missing.
class WrappingStepper : public Stepper {
 public:
  explicit WrappingStepper(std::unique_ptr<Stepper> wrapped) : inner_(std::move(wrapped)) {}

  void initial_states(Successors& out) override { inner_->initial_states(out); }
  Expansion expand(StateView state, Successors& out) override { return inner_->expand(state, out); }
  void expand_rest(StateView state, Successors& out) override { inner_->expand_rest(state, out); }
  /// A wrapper that changes marks or acceptance sets must override this.
  bool may_recur(StateView state) override { return inner_->may_recur(inner_state(state)); }
  bool evaluate(StateView state, std::span<std::uint64_t> values) override {
    return inner_->evaluate(inner_state(state), values);
  }
  std::int64_t read(StateView state, std::size_t index) override {
    return inner_->read(inner_state(state), index);
  }
  void write(std::span<std::byte> state, std::size_t index, std::int64_t value) override {
    const StateView part = inner_state(state);
    inner_->write(state.subspan(static_cast<std::size_t>(part.data() - state.data()), part.size()), index,
                  value);
  }
  std::span<std::uint8_t> coverage() override { return inner_->coverage(); }
  FactoredStepper* factored() override { return nullptr; }

 protected:
  [[nodiscard]] Stepper& inner() const noexcept { return *inner_; }
  /// The bytes of `state` that are the inner model's.
  [[nodiscard]] virtual StateView inner_state(StateView state) const { return state; }

 private:
  std::unique_ptr<Stepper> inner_;
};

/// A base for a wrapper that adds bytes of its own to each state. It does not compile until it says where the
/// inner state lies, and adds its bytes in every method that gives edges.
class ExtendingStepper : public WrappingStepper {
 public:
  using WrappingStepper::WrappingStepper;

  void initial_states(Successors& out) override = 0;
  Expansion expand(StateView state, Successors& out) override = 0;
  void expand_rest(StateView state, Successors& out) override = 0;

 protected:
  [[nodiscard]] StateView inner_state(StateView state) const override = 0;
};

/// Likewise for a Model. It passes on every call but layout(), which describes the inner model's bytes.
class WrappingModel : public Model {
 public:
  explicit WrappingModel(std::shared_ptr<const Model> wrapped) : inner_(std::move(wrapped)) {}

  std::unique_ptr<Stepper> stepper() const override { return inner_->stepper(); }
  std::unique_ptr<Describer> describer() const override { return inner_->describer(); }
  ModelTraits traits() const override { return inner_->traits(); }
  std::vector<CoveredStatement> statements() const override { return inner_->statements(); }
  StateLayout layout() const override { return {}; }
  std::optional<Path> confirm(const Path& path) const override { return inner_->confirm(path); }
  NativeCode* native_code() const override { return inner_->native_code(); }
  std::vector<std::string> notes() const override { return inner_->notes(); }

 protected:
  [[nodiscard]] const Model& inner() const noexcept { return *inner_; }

 private:
  std::shared_ptr<const Model> inner_;
};

}  // namespace trawl
