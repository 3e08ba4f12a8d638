#pragma once

#include <functional>
#include <utility>

namespace trawl {

/// One step of a model may take minutes. While an Impatience lives, the steps of its thread ask `stop_due`
/// now and then, and if it says so end as an edge with edge_flag::gave_up. So it may only be set up by who
/// throws such a step's result away.
class Impatience {
 public:
  explicit Impatience(std::function<bool()> stop_due)
      : stop_due_(std::move(stop_due)), outer_(std::exchange(innermost(), this)) {}
  ~Impatience() { innermost() = outer_; }
  Impatience(const Impatience&) = delete;
  Impatience& operator=(const Impatience&) = delete;

  /// For a Stepper in a long step.
  [[nodiscard]] static bool says_give_up() { return innermost() != nullptr && innermost()->stop_due_(); }

 private:
  static const Impatience*& innermost() noexcept {
    thread_local const Impatience* current = nullptr;
    return current;
  }

  std::function<bool()> stop_due_;
  const Impatience* outer_;
};

}  // namespace trawl
