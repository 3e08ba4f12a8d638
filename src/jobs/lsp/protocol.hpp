#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "base/source.hpp"
#include "report/json.hpp"

// The Language Server Protocol's framing, addresses and positions. Positions count lines from 0, and columns
// in units of UTF-16.
namespace trawl::lsp {

enum class ErrorCode : int {
  parse_error = -32700,
  invalid_request = -32600,
  unknown_method = -32601,
  invalid_parameters = -32602,
  not_initialised = -32002,
  cancelled = -32800,
  content_modified = -32801,
  request_failed = -32803,
};

/// The answer to a request that cannot be met. The editor shows its message.
class Refusal : public std::runtime_error {
 public:
  explicit Refusal(const std::string& message, ErrorCode error_code = ErrorCode::request_failed)
      : std::runtime_error(message), code(error_code) {}
  ErrorCode code;
};

/// Cuts a stream of bytes into the bodies of messages.
class Inbox {
 public:
  void add(std::string_view bytes) { bytes_ += bytes; }
  /// Nothing until a whole message has come. Throws InputError if the stream has lost its framing.
  [[nodiscard]] std::optional<std::string> take();

 private:
  std::string bytes_;
};

/// The message with its header.
[[nodiscard]] std::string framed(Json::Object members);

/// An absolute path. A document that is no file gets one under which nothing is saved.
[[nodiscard]] std::string path_of(const std::string& uri);
[[nodiscard]] std::string file_uri(const std::string& path);

/// From one column of `text`, which is the line, to another. Lines and columns count from 1, in bytes.
[[nodiscard]] Json range_in(std::string_view text, std::uint32_t line, std::size_t column, std::size_t end);
[[nodiscard]] Json range_of(const SourceMap& files, Location where, std::size_t length);
[[nodiscard]] Location location_of(const SourceMap& files, std::uint32_t file, const Json& position);

}  // namespace trawl::lsp
