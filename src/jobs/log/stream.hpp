#pragma once

#include "jobs/log/reader.hpp"

namespace trawl::logs {

[[nodiscard]] constexpr bool needs_decoding(Format format) { return format >= Format::csv; }

/// The bytes of files and pipes, one after another. A Block has whole lines, or any piece of a file whose
/// format needs_decoding().
class Stream {
 public:
  virtual ~Stream() = default;
  virtual LogReader::Got next(Block& block, LogReader::Deadline deadline) = 0;
  /// Whether a rotation has cut a line, which was left out.
  [[nodiscard]] virtual bool has_lost_a_line() const = 0;
};

/// The options must outlive it. Throws InputError if one of the files cannot be read.
[[nodiscard]] std::unique_ptr<Stream> open_stream(const ReaderOptions& options);

}  // namespace trawl::logs
