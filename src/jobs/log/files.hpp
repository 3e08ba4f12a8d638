// What the names and first bytes of log files say about them.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "jobs/log/options.hpp"

namespace trawl::logs {

[[nodiscard]] bool is_gzipped(const std::string& path);
/// By the extension, or else by how the file starts. Format::automatic stands for lines of some kind.
[[nodiscard]] Format format_of(const std::string& path, std::string_view start);

/// Files that are read one after another, as one log.
using Run = std::vector<std::string>;

/// Files that the user names in a row are one run. In a folder, each file is a run, and so are all the files
/// of a folder within it. They are ordered so that 10 follows 9. Files of which `is_part` is true are not
/// whole runs, and are joined. Throws InputError for an empty folder.
[[nodiscard]] std::vector<Run> runs_in(const std::vector<std::string>& paths,
                                       bool (*is_part)(const std::string& path) = nullptr);

}  // namespace trawl::logs
