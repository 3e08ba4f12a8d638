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

/// Passes every call on. A base for a Stepper that has the states of the one that it wraps.
class WrappingStepper : public Stepper {
 public:
  explicit WrappingStepper(std::unique_ptr<Stepper> wrapped) : inner_(std::move(wrapped)) {}

  void initial_states(Successors& out) override { inner_->initial_states(out); }
  Expansion expand(StateView state, Successors& out) override { return inner_->expand(state, out); }
  void expand_rest(StateView state, Successors& out) override { inner_->expand_rest(state, out); }
  bool evaluate(StateView state, std::span<std::uint64_t> values) override {
    return inner_->evaluate(state, values);
  }
  std::int64_t read(StateView state, std::size_t index) override { return inner_->read(state, index); }
  void write(std::span<std::byte> state, std::size_t index, std::int64_t value) override {
    inner_->write(state, index, value);
  }
  std::span<std::uint8_t> coverage() override { return inner_->coverage(); }

 protected:
  [[nodiscard]] Stepper& inner() const noexcept { return *inner_; }

 private:
  std::unique_ptr<Stepper> inner_;
};

/// Likewise for a Model.
class WrappingModel : public Model {
 public:
  explicit WrappingModel(std::shared_ptr<const Model> wrapped) : inner_(std::move(wrapped)) {}

  std::unique_ptr<Stepper> stepper() const override { return inner_->stepper(); }
  std::unique_ptr<Describer> describer() const override { return inner_->describer(); }
  ModelTraits traits() const override { return inner_->traits(); }
  std::vector<CoveredStatement> statements() const override { return inner_->statements(); }
  std::optional<Path> confirm(const Path& path) const override { return inner_->confirm(path); }
  NativeCode* native_code() const override { return inner_->native_code(); }
  std::vector<std::string> notes() const override { return inner_->notes(); }

 protected:
  [[nodiscard]] const Model& inner() const noexcept { return *inner_; }

 private:
  std::shared_ptr<const Model> inner_;
};

}  // namespace trawl
