#pragma once

#include <cstdint>
#include <functional>

#include "trawl/model.hpp"

namespace trawl::engine {

/// Shows one state's edges one by one, in bounded memory, where no batch is to be looked up.
class Scanner {
 public:
  /// `target` lasts for the call, and means nothing for an edge without one.
  using Visit = std::function<void(std::uint32_t choice, const Edge& edge, StateView target)>;

  explicit Scanner(Stepper& stepper)
      : stepper_(stepper), buffer_(256, 1 << 14, [this](Successors&) { show(); }) {}

  void initial_edges(const Visit& visit) {
    begin(visit);
    stepper_.initial_states(buffer_);
    show();
  }

  /// As Stepper::expand().
  Expansion ample_edges(StateView state, const Visit& visit) {
    begin(visit);
    const Expansion expansion = stepper_.expand(state, buffer_);
    show();
    return expansion;
  }

  /// Follows ample_edges() of the same state, if that was partial.
  void other_edges(StateView state, const Visit& visit) {
    visit_ = &visit;
    stepper_.expand_rest(state, buffer_);
    show();
  }

  Expansion all_edges(StateView state, const Visit& visit) {
    const Expansion expansion = ample_edges(state, visit);
    if (expansion == Expansion::partial) other_edges(state, visit);
    return expansion;
  }

 private:
  void begin(const Visit& visit) {
    visit_ = &visit;
    choice_ = 0;
  }

  void show() {
    for (const Edge& edge : buffer_.edges()) (*visit_)(choice_++, edge, buffer_.target(edge));
    buffer_.clear();
  }

  Stepper& stepper_;
  Successors buffer_;
  const Visit* visit_ = nullptr;
  std::uint32_t choice_ = 0;
};

}  // namespace trawl::engine
