#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "jobs/common/stored.hpp"

namespace trawl {

/// Files named by a content_key(), in one folder of $TRAWL_CACHE, or else of trawl/ under $XDG_CACHE_HOME or
/// ~/.cache. The files that were used longest ago are dropped when it is full. Nothing here throws: a run
/// does without a cache that fails.
class Cache {
 public:
  static constexpr std::size_t most_files = 1000;
  static constexpr std::size_t most_bytes = std::size_t{256} << 20;

  explicit Cache(std::string_view section);

  /// Why nothing is found or kept; empty if the cache is usable.
  [[nodiscard]] const std::string& problem() const noexcept { return problem_; }
  /// The path of the file, which counts as used now.
  [[nodiscard]] std::optional<std::string> find(const std::string& name) const;
  /// When the file was last used.
  [[nodiscard]] std::optional<std::filesystem::file_time_type> time_of(const std::string& name) const;
  /// The path of the file, unless it could not be written. Then an older one of that name is gone too.
  std::optional<std::string> keep(const std::string& name, std::string_view bytes) const;

 private:
  void trim(const std::string& newest) const;

  std::string folder_;
  std::string problem_;
};

}  // namespace trawl
