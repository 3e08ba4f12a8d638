#include "jobs/export/export.hpp"

#include <filesystem>

#include "base/files.hpp"

namespace trawl {

bool ExportOptions::is_for_folder() const {
  std::error_code ignored;
  return (format == "cpp" || format == "java" || format.starts_with("bpel")) &&
         (output.ends_with('/') || std::filesystem::is_directory(output, ignored));
}

int write_export(Session& session, const ExportOptions& options, const Sources& sources,
                 std::string_view text) {
  if (options.output == "-") {
    session.console().print_data(text);
  } else {
    require_other_file(options.output, sources);
    write_file(options.output, text, FileWriter::Sync::no);
    session.console().print("Wrote " + printable(options.output) + "\n");
  }
  return exit_code::holds;
}

}  // namespace trawl
