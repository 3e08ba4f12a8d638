#pragma once

#include <string>
#include <string_view>

#include "jobs/common/inputs.hpp"

namespace trawl {

struct ExportOptions {
  ModelOptions model;
  std::string format;
  std::string output = "-";
};

/// Writes `text` to ExportOptions::output, unless that is one of the sources. Returns the exit code.
[[nodiscard]] int write_export(Session& session, const ExportOptions& options, const Sources& sources,
                               std::string_view text);

}  // namespace trawl
