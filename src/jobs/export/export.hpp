#pragma once

#include <string>
#include <string_view>

#include "jobs/common/inputs.hpp"

namespace trawl {

struct ExportOptions {
  ModelOptions model;
  std::string format;
  std::string output = "-";
  std::string name;  ///< which of the file's assertions, scenarios or tasks
  std::string tests;
  std::string package;

  /// Whether `output` names a folder, for an export of several files.
  [[nodiscard]] bool is_for_folder() const;
};

/// Writes `text` to ExportOptions::output, unless that is one of the sources. Returns the exit code.
[[nodiscard]] int write_export(Session& session, const ExportOptions& options, const Sources& sources,
                               std::string_view text);

}  // namespace trawl
