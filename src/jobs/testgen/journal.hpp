#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "jobs/common/stage_folder.hpp"
#include "jobs/suite/writer.hpp"
#include "jobs/testgen/goals.hpp"

namespace trawl::testgen {

/// The tests with the numbers from `begin` up to `end`.
struct TestRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// What is known of some tests that are written.
struct Written {
  std::vector<TestRange> ranges;
  suite::Tally tally;
  /// Tests with steps whose alternatives are not known.
  std::uint64_t undecided = 0;
  /// Only where goals are named.
  std::vector<Goal> goals;

  void add(TestRange range);
  void add(const Written& more);
  static auto fields(auto& self) { return std::tie(self.ranges, self.tally, self.undecided, self.goals); }
};

/// A compressed copy of all that goes to a suite's files, in a stage of the checkpoint. Tests have the same
/// numbers on any number of ranks, so a later run copies these and makes only the others.
class Journal {
 public:
  /// Collective, after SuiteWriter::begin(). Gives the writer what is saved. Throws InputError.
  Journal(engine::Exchange& exchange, StageFolder& folder, suite::SuiteWriter& writer, bool merged);
  ~Journal();

  /// What this rank has copied.
  [[nodiscard]] const Written& copied() const noexcept { return copied_; }
  /// What all ranks have, in order.
  [[nodiscard]] const std::vector<TestRange>& done() const noexcept { return done_; }

  /// One thread at a time.
  void note(const Written& written) { unsaved_.add(written); }
  /// Collective.
  [[nodiscard]] bool is_due() { return stage_.is_due(); }
  /// Collective, when all that has gone to the writer is noted, and no line is half written.
  void commit();

 private:
  void add_text(std::string_view file, std::string_view text);
  void copy_part(std::string_view part);

  suite::SuiteWriter& writer_;
  StageFolder::Writer stage_;
  Written copied_, unsaved_;
  std::vector<TestRange> done_;
  std::mutex mutex_;  ///< for `part_` and the stage, while the writer's threads are at work
  engine::Bytes part_;
};

}  // namespace trawl::testgen
