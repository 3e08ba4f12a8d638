#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.hpp"

namespace trawl {

/// A Place in few bytes, for tokens and syntax trees. It means something only with its SourceMap.
struct Location {
  std::uint32_t file = 0;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
};

/// The texts that Locations point into.
class SourceMap {
 public:
  /// Returns the number for Location::file. Views of the text stay valid as long as the map.
  std::uint32_t add(std::string name, std::string text);

  [[nodiscard]] std::uint32_t size() const noexcept { return static_cast<std::uint32_t>(files_.size()); }
  [[nodiscard]] const std::string& name(std::uint32_t file) const { return files_[file].name; }
  [[nodiscard]] std::string_view text(std::uint32_t file) const { return files_[file].text; }
  /// Without its line end; empty if there is no such line.
  [[nodiscard]] std::string_view line(Location where) const;
  [[nodiscard]] Place place(Location where) const;
  [[nodiscard]] Diagnostic diagnostic(Location where, std::string message, std::string hint = {}) const;
  /// Throws InputError.
  [[noreturn]] void fail(Location where, std::string message, std::string hint = {}) const;

 private:
  struct File {
    std::string name;
    std::string text;
    std::vector<std::size_t> line_starts;
  };
  std::deque<File> files_;
};

/// "did you mean 'x'?" for the candidate that is a slip of the finger away from `name`; else empty.
[[nodiscard]] std::string spelling_hint(std::string_view name,
                                        const std::vector<std::string_view>& candidates);

}  // namespace trawl
