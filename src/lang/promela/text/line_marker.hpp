#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace trawl::promela {

/// A line such as `# 12 "lock.pml"`, by which the preprocessor says where the next line comes from.
struct LineMarker {
  std::uint32_t line = 0;
  std::string file;
};

/// `text` is what follows the '#'.
[[nodiscard]] std::optional<LineMarker> parse_line_marker(std::string_view text);
/// A whole line, which the preprocessor reads as well as we do.
[[nodiscard]] std::string write_line_marker(const LineMarker& marker);

}  // namespace trawl::promela
