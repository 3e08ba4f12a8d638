// XES records the steps in the life of an activity as events of one name, and so do tables made from it. An
// activity that was only scheduled, started or aborted has not been done.

#pragma once

#include "jobs/log/names.hpp"

namespace trawl::logs {

/// Whether an attribute says that its event is another step than the completion.
[[nodiscard]] inline bool is_unfinished_step(std::string_view name, std::string_view value) {
  return (has_same_letters(name, "lifecycle:transition") ||
          has_same_letters(name, "event lifecycle:transition")) &&
         !value.empty() && !is_respelling(value, "complete");
}

[[nodiscard]] inline bool is_unfinished_activity(const Value& record) {
  for (const Value& member : record)
    if (is_unfinished_step(member.name, member.text)) return true;
  return false;
}

}  // namespace trawl::logs
