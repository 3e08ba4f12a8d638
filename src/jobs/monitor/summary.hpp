#pragma once

#include <string>

#include "base/units.hpp"
#include "report/json.hpp"

namespace trawl {

/// "12 events, 1 failed", and the end of the line.
[[nodiscard]] inline std::string summary_line(const Json::Object& counts) {
  std::string text;
  for (const auto& [name, count] : counts)
    text.append(text.empty() ? "" : ", ").append(show_count(count.count())).append(" ").append(name);
  return text + '\n';
}

}  // namespace trawl
