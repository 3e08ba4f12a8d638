#include "jobs/export/export.hpp"

#include <filesystem>

#include "base/files.hpp"

namespace trawl {

bool ExportOptions::is_for_folder() const {
  std::error_code ignored;
  return exporter->has_several_files &&
         (output.ends_with('/') || std::filesystem::is_directory(output, ignored));
}

void claim_export(const ExportOptions& options) {
  if (options.output != "-")
    claim_output("-o", options.output, options.is_for_folder() ? OutputKind::folder : options.kind());
}

int write_export(Session& session, const std::vector<ExportedFile>& files) {
  for (const ExportedFile& file : files)
    if (file.path != "-") claim_output("-o", file.path, file.kind);
  for (const ExportedFile& file : files) {
    const std::string text = with_checksum(file.text, file.kind);
    if (file.path == "-") {
      session.console().print_data(text);
    } else {
      write_file(file.path, text, FileWriter::Sync::no);
      session.console().print("Wrote " + printable(file.path) + "\n");
    }
  }
  return exit_code::holds;
}

int write_export(Session& session, const ExportOptions& options, std::string text) {
  return write_export(session, {{options.output, options.kind(), std::move(text)}});
}

}  // namespace trawl
