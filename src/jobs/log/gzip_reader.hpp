#pragma once

#include <zlib.h>

#include <optional>
#include <vector>

namespace trawl::logs {

/// Unpacks the members of a gzipped file, one after another. zlib's gzread() would stop in silence at bytes
/// that begin no member, and so hide the rest of a damaged log.
class GzipReader {
 public:
  /// The descriptor is of a regular file, and must stay open.
  explicit GzipReader(int descriptor);
  ~GzipReader();
  GzipReader(const GzipReader&) = delete;
  GzipReader& operator=(const GzipReader&) = delete;

  /// Returns how many bytes it wrote, which is 0 at the end. Nothing if the file is damaged or cut short.
  [[nodiscard]] std::optional<std::size_t> read(char* buffer, std::size_t wanted);

 private:
  int descriptor_;
  std::vector<Bytef> packed_;
  z_stream stream_{};
  bool is_within_member_ = false;
};

}  // namespace trawl::logs
