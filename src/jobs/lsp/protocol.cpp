#include "jobs/lsp/protocol.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>

#include "base/files.hpp"

namespace trawl::lsp {
namespace {

constexpr std::size_t longest_header = 4096;
/// Escapes make a text longer.
constexpr std::size_t longest_message = 2 * largest_source_file;

std::optional<std::size_t> content_length(std::string_view header) {
  constexpr std::string_view name = "Content-Length:";
  while (!header.empty()) {
    std::string_view line = header.substr(0, header.find("\r\n"));
    header.remove_prefix(std::min(header.size(), line.size() + 2));
    if (line.size() < name.size() || ::strncasecmp(line.data(), name.data(), name.size()) != 0) continue;
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(' ', name.size())));
    std::size_t length = 0;
    if (std::from_chars(line.data(), line.data() + line.size(), length).ec == std::errc()) return length;
  }
  return std::nullopt;
}

/// How many units of UTF-16 the character has that starts with this byte; 0 for a later byte of one.
std::size_t units_of(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return (byte & 0xC0) == 0x80 ? 0 : byte >= 0xF0 ? 2 : 1;
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain =
        (byte < 0x80 && std::isalnum(byte) != 0) || kept.find(letter) != std::string_view::npos;
    encoded += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

}  // namespace

std::optional<std::string> Inbox::take() {
  const std::size_t header_end = std::string_view(bytes_).substr(0, longest_header).find("\r\n\r\n");
  if (header_end == std::string::npos && bytes_.size() < longest_header) return std::nullopt;
  const auto length = header_end == std::string::npos
                          ? std::nullopt
                          : content_length(std::string_view(bytes_).substr(0, header_end));
  if (!length)
    throw InputError("a message has no Content-Length header",
                     "an editor starts `trawl lsp`, and talks to it");
  if (*length > longest_message)
    throw InputError(fmt::format("a message is longer than {} MiB", longest_message >> 20));
  const std::size_t start = header_end + 4;
  if (bytes_.size() < start + *length) return std::nullopt;
  std::string body = bytes_.substr(start, *length);
  bytes_.erase(0, start + *length);
  return body;
}

std::string framed(Json::Object members) {
  members.insert(members.begin(), {"jsonrpc", "2.0"});
  const std::string body = Json(std::move(members)).compact();
  return fmt::format("Content-Length: {}\r\n\r\n{}", body.size(), body);
}

std::string path_of(const std::string& uri) {
  constexpr std::string_view scheme = "file://";
  const std::size_t start = uri.starts_with(scheme) ? uri.find('/', scheme.size()) : std::string::npos;
  if (start == std::string::npos) return "/unsaved/document-" + percent_encoded(uri, ".-_");
  std::string path;
  for (std::size_t at = start; at < uri.size(); ++at) {
    unsigned char byte = 0;
    const bool is_escape = uri[at] == '%' && at + 2 < uri.size() &&
                           std::from_chars(&uri[at + 1], &uri[at + 3], byte, 16).ptr == &uri[at + 3] &&
                           byte != 0;
    path += is_escape ? static_cast<char>(byte) : uri[at];
    if (is_escape) at += 2;
  }
  return std::filesystem::path(path).lexically_normal();
}

std::string file_uri(const std::string& path) { return "file://" + percent_encoded(path, "/.-_~"); }

Json range_in(std::string_view text, std::uint32_t line, std::size_t column, std::size_t end) {
  const auto position = [&](std::size_t before) {
    std::size_t units = 0;
    for (const char letter : text.substr(0, std::max<std::size_t>(before, 1) - 1)) units += units_of(letter);
    return Json::Object{{"line", std::max(line, 1U) - 1}, {"character", units}};
  };
  return Json::Object{{"start", position(column)}, {"end", position(end)}};
}

Json range_of(const SourceMap& files, Location where, std::size_t length) {
  return range_in(files.line(where), where.line, where.column, where.column + length);
}

Location location_of(const SourceMap& files, std::uint32_t file, const Json& position) {
  Location where{file, static_cast<std::uint32_t>(position["line"].count(UINT32_MAX - 1) + 1), 1};
  const std::uint64_t wanted = position["character"].count();
  std::uint64_t units = 0;
  for (const char letter : files.line(where)) {
    if ((units += units_of(letter)) > wanted) break;
    ++where.column;
  }
  return where;
}

}  // namespace trawl::lsp
