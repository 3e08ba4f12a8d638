#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>

#include "jobs/suite/manifest.hpp"
#include "jobs/suite/test_case.hpp"

namespace trawl::suite {

/// A suite on disk, ready to be read.
struct Suite {
  std::string folder;  ///< empty, or ending in a slash
  /// For a lone file of tests it is made up, and its shard has no checksum.
  Manifest manifest;

  /// From a suite's folder, its manifest, or one file of tests. Throws InputError, also if it is incomplete.
  [[nodiscard]] static Suite open(const std::string& path);
};

/// The lines of a shard that are not blank. Everything here throws InputError.
class ShardReader {
 public:
  ShardReader(const Suite& suite, const Shard& shard);
  ~ShardReader();

  struct Line {
    std::string text;
    std::uint64_t number = 0;
  };
  [[nodiscard]] std::optional<Line> next();
  /// Any thread may call it.
  [[nodiscard]] TestCase parse(const Line& line) const;

  /// Reads to the end, and returns the number of tests. The shard must be what the manifest says; one without
  /// a checksum must parse.
  std::uint64_t verify();

 private:
  std::string path_;
  Shard shard_;
  std::unique_ptr<std::istream> file_;
  std::uint64_t number_ = 0;
};

}  // namespace trawl::suite
