#pragma once

#include <string>
#include <vector>

#include "jobs/common/inputs.hpp"
#include "jobs/common/outputs.hpp"

namespace trawl {

struct ExportOptions;

/// One format of `--to`, for the files of one language or of all.
struct Exporter {
  std::string format;
  OutputKind kind;
  /// Returns the exit code.
  int (*run)(Session&, const ExportOptions&);
  bool takes_name = false;         ///< `--name` applies
  bool has_several_files = false;  ///< `-o` may name a folder
};

struct ExportOptions {
  ModelOptions model;
  std::string format;
  const Exporter* exporter = nullptr;  ///< for the format and the model's language
  std::string output = "-";
  std::string name;  ///< which of the file's assertions, scenarios or tasks
  std::string tests;
  std::string package;

  /// Whether `output` names a folder, for an export of several files.
  [[nodiscard]] bool is_for_folder() const;
  [[nodiscard]] OutputKind kind() const { return exporter->kind; }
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
