#pragma once

#include <functional>
#include <string>
#include <string_view>

// The one place that decides what this process may write. A command claims each output before it writes any,
// and every file that it reads is noted, in either order. Two paths are one file if they resolve to the same
// name or have the same inode. Any thread may call these functions, and a refusal is an InputError.

namespace trawl {

/// Starts a command: forgets the files of any earlier one. Inputs are noted only after this.
void start_guarding_files();

/// Refuses a file that is claimed as an output, which loses its claim. read_file() calls it.
void note_input(const std::string& path);
[[nodiscard]] bool is_input(const std::string& path);

struct OutputClaim {
  std::string path;
  std::string option;  ///< that names it, for messages
  /// For a file: what is written, as in "a JSON result", and whether the file at a path is an earlier one.
  std::string_view content;
  std::function<bool(const std::string& path)> is_earlier_output;
  /// For a folder: whether the command may write an entry of this name in it.
  std::function<bool(std::string_view name)> uses_entry;
};

/// Refuses an input, a file that holds something else than an earlier output, one that cannot be written, and
/// one that clashes with another output, which then loses its claim too. A device or a pipe may be shared.
void claim_output(const OutputClaim& claim);
/// Whether the path has been claimed, and has not been refused since.
[[nodiscard]] bool may_write(const std::string& path);

}  // namespace trawl
