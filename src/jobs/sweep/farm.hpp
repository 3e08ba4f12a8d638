#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>
#include <string>

#include "jobs/common/session.hpp"

namespace trawl {

/// Independent tasks, numbered from 0, which rank 0 hands to whichever rank has a free slot.
struct Farm {
  std::size_t tasks = 0;  ///< as rank 0 has it
  unsigned slots = 1;     ///< tasks at a time on this rank
  /// On rank 0: what the task's rank needs to know.
  std::function<std::string(std::size_t task)> describe;
  /// On a thread of its own, on any rank. It should end soon after a stop request.
  std::function<std::string(const std::string& description, const std::stop_token& stop)> work;
  /// On rank 0, with what `work` returned.
  std::function<void(std::size_t task, std::string outcome)> finish;
};

/// Collective. After an interrupt no task starts, and those at work are asked to stop. Returns false then.
[[nodiscard]] bool run_farm(Session& session, const Farm& farm);

}  // namespace trawl
