#pragma once

#include <algorithm>
#include <vector>

#include "engine/common/candidate.hpp"
#include "engine/net/exchange.hpp"

namespace trawl::engine {

/// Copies of states, with the slack that a store needs.
class StateList {
 public:
  void add(StateView state) {
    const std::size_t start = ends_.back();
    ends_.push_back(start + state.size());
    if (bytes_.size() < ends_.back() + Candidate::slack) bytes_.resize(2 * (ends_.back() + Candidate::slack));
    std::ranges::copy(state, bytes_.data() + start);
  }
  /// Keeps the first `count`.
  void truncate(std::size_t count) { ends_.resize(count + 1); }

  [[nodiscard]] std::size_t size() const noexcept { return ends_.size() - 1; }
  [[nodiscard]] std::size_t bytes() const noexcept { return ends_.back(); }
  /// Lasts until the next add().
  [[nodiscard]] StateView operator[](std::size_t index) const noexcept {
    return {bytes_.data() + ends_[index], ends_[index + 1] - ends_[index]};
  }

 private:
  Bytes bytes_;
  std::vector<std::size_t> ends_{0};
};

}  // namespace trawl::engine
