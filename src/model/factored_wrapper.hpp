#pragma once

#include "model/factored.hpp"

namespace trawl {

/// A base for the parts of a Stepper that has the states of the one that it wraps, and changes only what
/// steps say of themselves. It offers no columns, since those would pass it by.
class WrappingFactoredStepper : public FactoredStepper {
 public:
  explicit WrappingFactoredStepper(FactoredStepper& wrapped) : inner_(wrapped) {}

  [[nodiscard]] Rules rules() const override { return inner_.rules(); }
  bool is_native() override { return inner_.is_native(); }
  std::vector<Control> controls(StateView state) override { return inner_.controls(state); }
  std::uint32_t parts(StateView state, std::uint32_t actor) override { return inner_.parts(state, actor); }
  bool may_be_ample(StateView state, std::uint32_t actor) override {
    return inner_.may_be_ample(state, actor);
  }
  std::optional<ColumnProgram> as_columns(StateView /*state*/, std::uint32_t /*actor*/,
                                          std::uint32_t /*part*/) override {
    return {};
  }
  void record_into(TouchedBytes* touched) override { inner_.record_into(touched); }
  bool may_step(StateView state, std::uint32_t actor, std::uint32_t part) override {
    return inner_.may_step(state, actor, part);
  }
  bool vetoes(StateView state, std::uint32_t actor, std::uint32_t other) override {
    return inner_.vetoes(state, actor, other);
  }
  void watcher_moves(StateView state, Successors& out) override { inner_.watcher_moves(state, out); }

 protected:
  [[nodiscard]] FactoredStepper& inner() const noexcept { return inner_; }

 private:
  FactoredStepper& inner_;
};

}  // namespace trawl
