#pragma once

#include <string>
#include <string_view>

#include "base/descriptor.hpp"

// What the files and folders that outlast a run have in common.

namespace trawl {

/// A hash of the bytes, as 32 hexadecimal digits.
[[nodiscard]] std::string content_key(std::string_view bytes);

/// The bytes behind a line with their `format`, such as "trawl sources 1", and their checksum.
[[nodiscard]] std::string seal(std::string_view format, std::string_view bytes);
/// The bytes again. Throws InputError, naming `file`, if they are damaged or of another format.
[[nodiscard]] std::string_view unseal(std::string_view format, std::string_view sealed,
                                      const std::string& file);

[[nodiscard]] bool file_exists(const std::string& path);
/// Creates the folder and those above it. Throws InputError.
void make_folder(const std::string& path);
/// Refuses a folder that holds other files than a run of ours leaves, unless `marker` is among them.
void require_own_folder(const std::string& folder, const std::string& marker, std::string_view purpose);

/// Keeps other runs out of a folder for as long as this process lives. Throws InputError if one is there.
class FolderLock {
 public:
  explicit FolderLock(const std::string& folder);
  [[nodiscard]] static bool is_held(const std::string& folder);

 private:
  Descriptor file_;
};

}  // namespace trawl
