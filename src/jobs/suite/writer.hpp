#pragma once

#include <cstdint>
#include <optional>
#include <set>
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

/// A suite's folder while all ranks fill it. The new files wait in hidden folders until all are whole, and
/// only then take the place of the old suite's. No other file is touched.
class SuiteWriter {
 public:
  /// Collective. A folder without a suite gets a manifest that says "incomplete". Throws InputError.
  SuiteWriter(engine::Exchange& exchange, std::string folder, Manifest draft);
  /// Instead of finish(). Leaves the folder as it was.
  void withdraw();
  /// Collective. With `merged`, rank 0 alone may append. Throws InputError.
  void begin(bool merged);

  /// For this rank's shard. A line may come in pieces.
  void append(std::string_view lines);
  /// For the layouts with a file per test.
  void write_test(const std::string& name, std::string_view text) const;
  /// From now on `copy` gets all that is written, with the file's name or none for the shard.
  using Copy = std::function<void(std::string_view file, std::string_view text)>;
  void copy_to(Copy copy) { copy_ = std::move(copy); }
  void count(const Tally& tally) noexcept { tally_ += tally; }

  /// Collective. Throws InputError.
  Manifest finish(Coverage coverage = {}, std::uint64_t empty_traces = 0);

 private:
  void open_folder();
  void require_vacant(const std::string& name) const;
  void replace_old_suite(const Manifest& whole);

  engine::Exchange& exchange_;
  std::string folder_;
  Manifest manifest_;
  std::set<std::string> old_files_;
  bool made_folder_ = false;
  bool made_manifest_ = false;
  std::optional<TemporaryFolder> draft_;
  Shard shard_;
  std::optional<FileWriter> file_;
  Checksum checksum_;
  Tally tally_;
  Copy copy_;
};

/// The model's file name without folder and extension, as the text layout uses it.
[[nodiscard]] std::string stem_of(const std::string& model);

}  // namespace trawl::suite
