#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/descriptor.hpp"

namespace trawl {

/// No text that a person writes or generates as a model comes near this.
inline constexpr std::size_t largest_source_file = std::size_t{64} << 20;

/// The file's bytes. Throws InputError if it cannot be read, is longer than `limit`, or is claimed as an
/// output.
[[nodiscard]] std::string read_file(const std::string& path, std::size_t limit = largest_source_file);

/// A user's text file, without its byte-order mark and with "\n" for every kind of line end. Throws
/// InputError, naming the cause, for UTF-16 and for binary files.
[[nodiscard]] std::string read_text_file(const std::string& path, std::size_t limit = largest_source_file);

/// The absolute name that the path leads to through all symbolic links, whether or not a file is there.
[[nodiscard]] std::string resolved_path(const std::string& path);
/// Whether it is a name such as /dev/stdout. That may lead to a regular file, which its writers go on
/// sharing.
[[nodiscard]] bool names_open_stream(std::string_view path);

/// Writes a file piece by piece. It appears whole, at commit(), or not at all. A device or a pipe is written
/// in place. Throws std::system_error.
class FileWriter {
 public:
  /// Whether commit() waits for the disk. What can be made again need not survive a power cut.
  enum class Sync { yes, no };

  /// A kill leaves the draft behind. A caller that clears such files away knows them by its `draft_prefix`.
  explicit FileWriter(std::string path, std::string_view draft_prefix = ".trawl-");
  ~FileWriter();
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;

  void append(std::string_view bytes);
  void commit(Sync sync = Sync::yes);

 private:
  std::string path_;
  std::string draft_;  ///< empty when writing in place, and after commit()
  Descriptor file_;
};

/// The file appears whole or not at all. Throws std::system_error.
void write_file(const std::string& path, std::string_view bytes,
                FileWriter::Sync sync = FileWriter::Sync::yes);

/// Throws InputError unless write_file() could start on the path. An empty path passes.
void require_writable(const std::string& path);

/// A file without a name, which lasts as long as it is open. Throws std::system_error.
[[nodiscard]] Descriptor file_in_memory(std::string_view bytes);

/// A new private folder, removed with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder();
  /// Its path is `start` and some random letters.
  explicit TemporaryFolder(const std::string& start);
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] const std::string& path() const noexcept { return path_; }

 private:
  std::string path_;
};

/// For a thread that is about to end the process: removes the drafts of all FileWriters and all
/// TemporaryFolders. Other threads that then start, commit or drop one wait for ever.
void abandon_drafts();

}  // namespace trawl
