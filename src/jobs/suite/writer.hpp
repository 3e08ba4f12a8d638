#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/files.hpp"
#include "engine/net/exchange.hpp"
#include "jobs/suite/manifest.hpp"
#include "jobs/suite/steps.hpp"

namespace trawl::suite {

/// Sums over some tests.
struct Tally {
  std::uint64_t tests = 0;
  std::uint64_t steps = 0;
  TestId digest;

  Tally& operator+=(const Tally& other) noexcept {
    tests += other.tests;
    steps += other.steps;
    digest += other.digest;
    return *this;
  }
};

/// A suite's folder while all ranks fill it. Its manifest says "incomplete" until finish().
class SuiteWriter {
 public:
  /// Collective. If the folder holds a suite, that is marked as incomplete, but still whole. Throws
  /// InputError.
  SuiteWriter(engine::Exchange& exchange, std::string folder, Manifest draft);
  /// Collective, instead of begin(). Leaves the folder as it was.
  void withdraw();
  /// Collective. Removes the old suite's files, and no others. With `merged`, rank 0 alone may append.
  void begin(bool merged);

  /// Whole lines, for this rank's shard.
  void append(std::string_view lines);
  /// For the layouts with a file per test.
  void write_test(const std::string& name, std::string_view text) const;
  void count(const Tally& tally) noexcept { tally_ += tally; }

  /// Collective.
  Manifest finish(Coverage coverage = {}, std::uint64_t empty_traces = 0);

 private:
  engine::Exchange& exchange_;
  std::string folder_;
  Manifest manifest_;
  /// On rank 0, the manifest that was there, and its text.
  std::optional<std::pair<Manifest, std::string>> old_;
  bool made_folder_ = false;
  Shard shard_;
  std::optional<FileWriter> file_;
  Checksum checksum_;
  Tally tally_;
};

/// The model's file name without folder and extension, as the text layout uses it.
[[nodiscard]] std::string stem_of(const std::string& model);

}  // namespace trawl::suite
