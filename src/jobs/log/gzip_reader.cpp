#include "jobs/log/gzip_reader.hpp"

#include <unistd.h>

#include <new>

namespace trawl::logs {

GzipReader::GzipReader(int descriptor) : descriptor_(descriptor), packed_(std::size_t{64} << 10) {
  constexpr int with_gzip_header = 16;
  if (inflateInit2(&stream_, MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
}

GzipReader::~GzipReader() { inflateEnd(&stream_); }

std::optional<std::size_t> GzipReader::read(char* buffer, std::size_t wanted) {
  stream_.next_out = reinterpret_cast<Bytef*>(buffer);
  stream_.avail_out = static_cast<uInt>(wanted);
  while (stream_.avail_out != 0) {
    if (stream_.avail_in == 0) {
      const ssize_t count = ::read(descriptor_, packed_.data(), packed_.size());
      if (count < 0 || (count == 0 && is_within_member_)) return {};
      if (count == 0) break;
      stream_.next_in = packed_.data();
      stream_.avail_in = static_cast<uInt>(count);
    }
    const int code = inflate(&stream_, Z_NO_FLUSH);
    if (code != Z_OK && code != Z_STREAM_END) return {};
    is_within_member_ = code == Z_OK;
    if (!is_within_member_) inflateReset(&stream_);
  }
  return wanted - stream_.avail_out;
}

}  // namespace trawl::logs
