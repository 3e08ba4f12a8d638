#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.hpp"
#include "model/replay.hpp"
#include "report/json.hpp"
#include "report/junit.hpp"

namespace trawl {

/// From best to worst.
enum class Verdict : std::uint8_t { holds, unknown, violated };

[[nodiscard]] std::string_view name_of(Verdict verdict);

/// One thing that was judged.
struct PropertyResult {
  std::string kind;
  std::string name;
  Verdict verdict = Verdict::unknown;
  std::string text;     ///< the formula, if there is one
  std::string message;  ///< if violated, what goes wrong
  std::string reason;   ///< if unknown, why
  /// Whole sentences for people, shown after the counterexample: what it means, or what to try next.
  std::vector<std::string> advice;
  /// The SearchReport::name of the search that gave the verdict.
  std::string search;
  std::optional<Trace> trace;
  Json::Object extra;  ///< further members of its JSON
};

struct RankReport {
  std::uint64_t states = 0;
  std::uint64_t bytes_sent = 0;
  double working_seconds = 0;
  double waiting_seconds = 0;
  double communicating_seconds = 0;
};

/// Why a search ended.
enum class SearchEnd : std::uint8_t {
  finished,
  violation,
  step_limit,  ///< nothing was left, but the model gave up on a step
  state_limit,
  depth_limit,
  time_limit,
  memory_limit,
  disk_limit,
  interrupted,
};

[[nodiscard]] std::string_view name_of(SearchEnd end);
/// Throws JsonError.
[[nodiscard]] SearchEnd search_end_named(std::string_view name);

struct SearchReport {
  std::string name;  ///< "safety", or the property's name
  bool complete = false;
  bool exact = true;
  SearchEnd stop = SearchEnd::finished;
  bool saved = false;  ///< it stopped early, and a checkpoint holds its work
  std::uint64_t states = 0;
  std::uint64_t transitions = 0;
  std::uint64_t depth = 0;
  double seconds = 0;
  std::uint64_t store_bytes = 0;
  std::uint64_t resumed_states = 0;
  std::string backend = "interpreter";
  std::vector<RankReport> ranks;
  std::vector<std::string> notes;  ///< such as the reductions that were turned off
  Json::Object extra;

  /// Whether no further run could add to it.
  [[nodiscard]] bool is_settled() const {
    return stop == SearchEnd::finished || stop == SearchEnd::violation;
  }
};

/// What a command that judges something has found.
struct Result {
  std::string command;
  std::string model;
  std::size_t threads = 1;
  std::size_t ranks = 1;
  std::vector<PropertyResult> properties;
  std::vector<SearchReport> searches;
  std::optional<std::vector<CoveredStatement>> unreached;
  std::vector<Diagnostic> warnings;
  /// With an error there is no verdict.
  std::optional<Diagnostic> error;
  std::vector<Diagnostic> further_errors;  ///< found in the same reading as `error`
  int error_code = 0;                      ///< the exit code that goes with `error`
  /// For a command whose verdict does not come from `properties` alone.
  Verdict at_best = Verdict::holds;
  /// False if the command read the model or ran it once, and so has no verdict.
  bool judged = true;
  /// For `--junit`, where a case is not a property.
  std::vector<JunitSuite> test_suites;
  /// For `--report`: the name and text of each file of the model.
  std::vector<std::pair<std::string, std::string>> sources;
  /// For `--report`: what else the page shows that the JSON does not hold.
  Json::Object page_data;
  Json::Object extra;

  /// The worst of the properties' verdicts and `at_best`.
  [[nodiscard]] Verdict verdict() const;
};

namespace exit_code {
inline constexpr int holds = 0;
inline constexpr int bad_input = 2;
inline constexpr int violated = 10;
inline constexpr int unknown = 11;
inline constexpr int failure = 70;
inline constexpr int resumable = 75;
[[nodiscard]] constexpr int of(Verdict verdict) {
  return verdict == Verdict::holds ? holds : verdict == Verdict::violated ? violated : unknown;
}
}  // namespace exit_code

}  // namespace trawl
