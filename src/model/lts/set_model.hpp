#pragma once

#include <array>
#include <mutex>
#include <string>

#include "model/lts/configurations.hpp"

namespace trawl::iolts {

/// A model whose states hold sets of another's configurations. Each of its edges has one Symbol.
class SetModel : public Model {
 public:
  /// What Steppers have met and no edge can tell.
  enum class Remark : std::uint8_t {
    failure,     ///< with an edge_flag::error: a ModelFailure or an ArithmeticError
    gave_up,     ///< with an edge_flag::gave_up: a ClosureTooLarge
    completion,  ///< the implementation lacks an input
  };

  /// The least text of that kind from this rank's Steppers, so that the order of work does not matter. Empty
  /// if there is none.
  [[nodiscard]] std::string remark(Remark kind) const;
  void add_remark(Remark kind, const std::string& text) const;

  [[nodiscard]] std::unique_ptr<Describer> describer() const override;

 private:
  mutable std::mutex mutex_;
  mutable std::array<std::string, 3> remarks_;
};

/// Steps a SetModel. What the configurations throw becomes one edge without a target, and a remark.
class SetStepper : public Stepper {
 public:
  explicit SetStepper(const SetModel& model) : model_(model) {}

  void initial_states(Successors& out) final;
  Expansion expand(StateView state, Successors& out) final;

 protected:
  struct Successor {
    std::string target;
    std::string symbol;
    std::uint16_t flags = 0;
  };

  [[nodiscard]] virtual std::vector<Successor> starts() = 0;
  [[nodiscard]] virtual std::vector<Successor> successors(std::string_view state) = 0;
  [[nodiscard]] const SetModel& model() const noexcept { return model_; }

 private:
  /// Null stands before the start. Returns the number of edges.
  std::size_t add_edges(const StateView* state, Successors& out);

  const SetModel& model_;
};

}  // namespace trawl::iolts
