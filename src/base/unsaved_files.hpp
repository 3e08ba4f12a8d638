#pragma once

#include <optional>
#include <string>

// The text that an editor holds for a file, which read_file() then gives in place of what is saved. Paths are
// absolute. Change a text only while no other thread reads files.

namespace trawl {

/// Without a text, the saved file counts again.
void set_unsaved_text(const std::string& path, std::optional<std::string> text);
/// Null if there is none.
[[nodiscard]] const std::string* unsaved_text(const std::string& path);

}  // namespace trawl
