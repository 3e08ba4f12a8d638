#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "jobs/sweep/grid.hpp"
#include "report/console.hpp"
#include "report/result.hpp"

namespace trawl {

/// What became of one combination.
struct SweepRow {
  /// Reads the envelope that a check wrote. Throws JsonError.
  explicit SweepRow(std::string envelope_text);
  /// A run that left no envelope, or never started.
  explicit SweepRow(const Result& result);

  [[nodiscard]] bool stopped_by(SearchEnd stop) const;
  /// Whether running it again could tell more.
  [[nodiscard]] bool is_settled() const;
  /// "holds", "violated", "unknown" or "error".
  [[nodiscard]] std::string_view verdict_word() const;
  /// What is violated, or else why there is no verdict.
  [[nodiscard]] std::string detail() const;

  std::string envelope;
  Result result;  ///< without traces
  /// Of `--expect`: whether it is met, refuted, or left open by a limit or a failure.
  Verdict expectations = Verdict::unknown;
  /// For each violated property, what goes wrong and at which line its trace ends.
  std::vector<std::string> failures;
};

class SweepTable {
 public:
  SweepTable(Console& console, const Grid& grid);

  /// The heading comes with the first row.
  void print(std::size_t combination, const SweepRow& row);

 private:
  /// The states as a multiple of those of the next smaller size. Empty unless that is a complete count.
  [[nodiscard]] std::string growth(std::size_t combination, std::uint64_t states, bool is_complete) const;

  Console& console_;
  const Grid& grid_;
  std::vector<std::size_t> widths_;
  std::optional<std::size_t> size_axis_;
  std::map<std::size_t, std::uint64_t> complete_counts_;  ///< by combination
  bool has_heading_ = false;
};

/// These take a row for each combination.
[[nodiscard]] std::string sweep_csv(const Grid& grid, const std::vector<const SweepRow*>& rows);
[[nodiscard]] Json sweep_runs_json(const Grid& grid, const std::vector<const SweepRow*>& rows);

[[nodiscard]] JunitSuite sweep_suite(const Grid& grid, const std::vector<const SweepRow*>& rows,
                                     bool has_expectations,
                                     const std::function<std::string(std::size_t)>& command_of);

}  // namespace trawl
