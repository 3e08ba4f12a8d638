#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jobs/common/inputs.hpp"
#include "jobs/suite/observation.hpp"

namespace trawl::testgen {

enum class Criterion : std::uint8_t { statements, states, transitions, ends, purpose, traces, ioco };
enum class Minimize : std::uint8_t { none, prefix, greedy, optimal };
enum class Errors : std::uint8_t { refuse, ignore, goal };
enum class Layout : std::uint8_t { jsonl, text, itf, log, xml };

inline constexpr const char* criterion_names[] = {"statements", "states", "transitions", "ends",
                                                  "purpose",    "traces", "ioco"};
inline constexpr const char* minimize_names[] = {"none", "prefix", "greedy", "optimal"};
inline constexpr const char* errors_names[] = {"refuse", "ignore", "goal"};
inline constexpr const char* layout_names[] = {"jsonl", "text", "itf", "log", "xml"};

/// What the tests of Criterion::purpose are to show.
struct Purposes {
  std::vector<std::string> conditions;  ///< a state in which it is true
  std::vector<std::string> witnesses;   ///< a run that satisfies the formula
  std::vector<std::string> traps;       ///< a run that violates the formula
  std::vector<std::string> properties;  ///< likewise, for a formula or claim of the model
  std::vector<std::string> claim_files;
  std::vector<std::string> automaton_files;
  bool allow_vacuous = false;

  [[nodiscard]] bool empty() const {
    return conditions.empty() && witnesses.empty() && traps.empty() && properties.empty() &&
           claim_files.empty() && automaton_files.empty();
  }
};

struct Options {
  ModelOptions model;
  suite::ObserveOptions observe;
  Errors errors = Errors::refuse;

  /// By default `purpose` if there are purposes, and else `transitions`.
  std::optional<Criterion> criterion;
  Purposes purposes;
  bool all = false;
  bool complete = false;
  std::optional<std::uint64_t> depth;
  std::optional<std::uint64_t> max_length;
  bool per_process = false;
  /// `depth` leaves out the longer runs, and does not cut them.
  bool complete_runs = false;
  std::optional<Minimize> minimize;

  /// Given, the criteria apply to the sets of configurations that the suspension traces lead to.
  std::optional<iolts::Relation> relation;
  iolts::Compare compare = iolts::Compare::any;
  std::uint64_t offers = 0;

  bool count = false;
  std::optional<std::uint64_t> sample;
  std::optional<std::uint64_t> shortest;
  std::uint64_t seed = 0;
  std::uint64_t max_tests = 10'000'000;

  std::string checkpoint;
  std::optional<Seconds> checkpoint_every;

  std::string folder;
  Layout layout = Layout::jsonl;
  bool merge = false;
  bool no_alt = false;
  /// Past so many states after one trace, a coverage test's further steps say that `alt` is not known.
  std::uint64_t max_alt_states = 20'000;
};

/// Fills in the defaults. Throws InputError for options that do not go together.
void settle(Options& options);
/// For the manifest: the settled options on which the tests depend.
[[nodiscard]] Json recorded(const Options& options);

/// The tests are the paths of a deterministic model, and can be counted without being listed.
[[nodiscard]] inline bool lists_traces(const Options& options) {
  return options.all || options.criterion == Criterion::traces || options.criterion == Criterion::ioco;
}

/// The model with the goals that are written in its terms.
[[nodiscard]] ModelOptions model_to_read(const Options& options);

/// Collective. Writes or counts the suite, prints a summary, and returns the exit code.
[[nodiscard]] int run_testgen(Session& session, Options options);

}  // namespace trawl::testgen
