#pragma once

#include <string>
#include <vector>

#include "jobs/common/inputs.hpp"
#include "jobs/common/outputs.hpp"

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
  [[nodiscard]] OutputKind kind() const;
};

/// Claims ExportOptions::output, so that a refusal comes before the work. Throws InputError.
void claim_export(const ExportOptions& options);

struct ExportedFile {
  std::string path;  ///< "-" for standard output
  OutputKind kind;
  std::string text;
};

/// Writes all of the files, or none if one is refused. Returns the exit code.
[[nodiscard]] int write_export(Session& session, const std::vector<ExportedFile>& files);
/// For an export of one file.
[[nodiscard]] int write_export(Session& session, const ExportOptions& options, std::string text);

}  // namespace trawl
