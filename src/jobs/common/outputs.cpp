#include "jobs/common/outputs.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "base/file_guard.hpp"
#include "base/files.hpp"
#include "jobs/common/cache.hpp"
#include "report/json.hpp"

namespace trawl {
namespace {

/// Our own outputs show their kind at once. This much also holds a short result that another program rewrote.
constexpr std::size_t inspected_bytes = std::size_t{1} << 16;

struct OutputFormat {
  std::string_view content;
  /// What it starts with, and what follows soon after, both without white space.
  std::string_view opening;
  std::string_view mark;
  /// The comment around a checksum.
  std::string_view comment_start;
  std::string_view comment_end;
};

/// In the order of OutputKind.
constexpr std::array<OutputFormat, 15> output_formats{{
    {"a JSON result", R"({"format":1,"command":")"},
    {"a JUnit report", R"(<?xmlversion="1.0"encoding="UTF-8"?><testsuites)"},
    {"an HTML report", "<!DOCTYPEhtml>", "<title>trawl</title>"},
    {"a sweep's table", "", "verdict,states,transitions,depth,seconds,store_bytes,detail"},
    {"a graph", "digraph", "{node[shape=box,style=rounded];"},
    {"a drawing", R"(<svgxmlns="http://www.w3.org/2000/svg"width=)"},
    {"a diagram", "sequenceDiagram"},
    {.content = "a file of scenarios", .comment_start = "// "},
    {.content = "a contract's translation", .comment_start = "/* ", .comment_end = " */"},
    {.content = "C++ code", .comment_start = "// "},
    {.content = "Java code", .comment_start = "// "},
    {.content = "a skeleton", .comment_start = "<!-- ", .comment_end = " -->"},
    {.content = "a skeleton's WSDL", .comment_start = "<!-- ", .comment_end = " -->"},
    {"a state graph"},
    {"a trail"},
}};

const OutputFormat& format_of(OutputKind kind) { return output_formats.at(static_cast<std::size_t>(kind)); }

/// Not read_file(), which would make the file an input.
std::string first_bytes(const std::string& path, std::size_t most) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (std::array<char, 1 << 12> block; file && bytes.size() < most;)
    bytes.append(block.data(), static_cast<std::size_t>(file.read(block.data(), block.size()).gcount()));
  return bytes;
}

/// Version control may change the line ends.
std::string without_returns(std::string text) {
  std::erase(text, '\r');
  return text;
}

std::string checksum_line(const std::string& text, const OutputFormat& format) {
  return fmt::format("{}trawl replaces this file only while it is unchanged: {}{}\n", format.comment_start,
                     content_key(std::string(format.content) + without_returns(text)), format.comment_end);
}

std::string receipt_name(const std::string& path) {
  struct stat status {};
  ::stat(path.c_str(), &status);
  return content_key(fmt::format("{} {} {} {}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                                 status.st_mtim.tv_nsec));
}

/// A result that a script has trimmed or rearranged. A log is several objects, and no JSON text.
bool is_object_with_verdict(std::string_view text) {
  try {
    const std::string verdict = Json::parse(text)["verdict"].string();
    return verdict == "holds" || verdict == "violated" || verdict == "unknown";
  } catch (const JsonError&) {
    return false;
  }
}

bool is_earlier_output(const std::string& path, OutputKind kind) {
  if (kind == OutputKind::aut) return Cache("receipts").find(receipt_name(path)).has_value();
  const OutputFormat& format = format_of(kind);
  if (!format.comment_start.empty()) {
    const std::string text = without_returns(first_bytes(path, largest_source_file));
    const std::size_t last_line = text.rfind('\n', text.size() - 2) + 1;
    return text.substr(last_line) == checksum_line(text.substr(0, last_line), format);
  }
  std::string start = first_bytes(path, inspected_bytes);
  if (kind == OutputKind::json && is_object_with_verdict(start)) return true;
  if (kind == OutputKind::trail)
    return start.find_first_not_of("0123456789-:\r\n") == std::string::npos &&
           start.find(':') != std::string::npos;
  if (kind == OutputKind::csv) start.resize(std::min(start.size(), start.find('\n')));
  std::erase_if(start, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  return start.starts_with(format.opening) && start.find(format.mark) != std::string::npos;
}

bool is_checkpoint_entry(std::string_view name) {
  return name == "check" || name == "sweep" || name == "lock" || name == "progress" ||
         (name.starts_with("search-") && name.find('.') == std::string_view::npos);
}

bool is_suite_entry(std::string_view name) {
  return name == "manifest.json" || name.ends_with(".jsonl") || name.ends_with(".spn") ||
         name.ends_with(".itf.json");
}

}  // namespace

void claim_output(const std::string& option, const std::string& path, OutputKind kind) {
  OutputClaim claim{.path = path, .option = option};
  if (kind == OutputKind::checkpoint) {
    claim.uses_entry = is_checkpoint_entry;
  } else if (kind == OutputKind::suite) {
    claim.uses_entry = is_suite_entry;
  } else if (kind == OutputKind::folder) {
    claim.uses_entry = [](std::string_view /*name*/) { return false; };
  } else {
    claim.content = format_of(kind).content;
    claim.is_earlier_output = [kind](const std::string& file) { return is_earlier_output(file, kind); };
  }
  claim_output(claim);
}

std::string with_checksum(std::string text, OutputKind kind) {
  const OutputFormat& format = format_of(kind);
  if (format.comment_start.empty()) return text;
  if (!text.ends_with('\n')) text += '\n';
  return text += checksum_line(text, format);
}

void keep_receipt(const std::string& path) { (void)Cache("receipts").keep(receipt_name(path), ""); }

}  // namespace trawl
