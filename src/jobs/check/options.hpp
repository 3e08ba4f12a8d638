#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jobs/common/inputs.hpp"
#include "report/steps.hpp"

namespace trawl {

/// The properties that the user asked for. They add up.
struct Selection {
  bool safety = false;
  std::vector<std::string> properties;
  std::vector<std::string> formulas;
  std::vector<std::string> invariants;
  std::vector<std::string> reach_conditions;
  std::vector<std::string> claim_files;
  std::vector<std::string> fair_labels;  ///< of `--strongly-fair`, which are read like properties
  std::vector<std::string> assert_files;
  std::vector<std::string> observed;  ///< the events that the assertions see
  std::optional<std::uint64_t> instances;
  bool liveness = false;
  bool acceptance = false;
  bool non_progress = false;
  /// All that the model has, beside what is asked for.
  bool everything = false;

  /// Nothing was asked for, which means everything that the model has.
  [[nodiscard]] bool is_default() const {
    return everything ||
           (!safety && !acceptance && !non_progress && properties.empty() && formulas.empty() &&
            invariants.empty() && reach_conditions.empty() && claim_files.empty() && assert_files.empty());
  }
};

struct CheckOptions {
  ModelOptions model;
  Selection selection;
  bool fair = false;
  bool ignore_assertions = false;
  bool ignore_deadlock = false;
  bool keep_going = false;
  bool no_reduce = false;
  bool no_symmetry = false;
  /// For Reductions::edition. It is not the user's to choose, but a checkpoint's.
  std::uint8_t edition = Reductions::latest_edition;
  bool shortest = false;
  bool syntax_only = false;
  bool profile = false;
  TraceView view;
  std::string trail_file;
  /// The names of the properties that are meant to be violated.
  std::vector<std::string> expected;
  std::string scenario_file;  ///< for the counterexample of an assertion
  std::string checkpoint;
  std::optional<Seconds> checkpoint_every;
};

}  // namespace trawl
