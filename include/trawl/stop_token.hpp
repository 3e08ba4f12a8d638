#pragma once

#include <functional>

namespace trawl {

/// Lets a search end a step that takes long. A Stepper asks stop_requested() now and then. If that says yes,
/// it adds one edge with edge_flag::gave_up, and returns Expansion::complete.
class StopToken {
 public:
  /// Whether the search that called this thread's Stepper has been interrupted, or is out of time.
  [[nodiscard]] static bool stop_requested();

  /// For a search. While the token lives, stop_requested() on this thread asks `stop_due`. The search must
  /// throw away the edges of a step that was told to stop.
  explicit StopToken(std::function<bool()> stop_due);
  ~StopToken();
  StopToken(const StopToken&) = delete;
  StopToken& operator=(const StopToken&) = delete;

 private:
  std::function<bool()> stop_due_;
  const StopToken* outer_;
};

}  // namespace trawl
