#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace trawl {

/// A condition on one state, which a Specification has read. An index into Specification::atoms().
using AtomId = std::uint32_t;

/// Ways to shrink a state space. They keep assertions, errors, deadlocks, and all that the Request watches.
struct Reductions {
  bool dead_values = false;    ///< forget values that nothing reads; keeps every edge and its index
  bool merging = false;        ///< run invisible local statements with the step before
  bool partial_order = false;  ///< expand one of several independent actors

  /// Which rules these follow. Saved states are of no use under other rules, so a checkpoint goes on with the
  /// edition that it began with. docs/reductions.md says what each edition added.
  static constexpr std::uint8_t latest_edition = 2;
  std::uint8_t edition = latest_edition;

  [[nodiscard]] static constexpr Reductions all() { return {true, true, true}; }
  [[nodiscard]] constexpr bool any() const { return dead_values || merging || partial_order; }
  friend bool operator==(const Reductions&, const Reductions&) = default;
};

/// The one value of ModelTraits::ample_mark that a Product leaves room for.
inline constexpr std::uint64_t top_mark = std::uint64_t{1} << 63;

/// The events that edges carry.
struct Observation {
  bool prints = false;                ///< each line that a step prints
  std::vector<std::string> channels;  ///< glob patterns; gives `name!1,2` and `name?1,2`
  std::vector<std::string> changes;   ///< variables; gives `name=1`
  bool fair_labels = false;  ///< each OutsideText::Kind::fair_label that is passed: `name` or `name(1)`

  /// `print`, `chan=GLOB` or `change=VARIABLE`. Throws InputError.
  void add(const std::string& source);
};

/// What one search needs from a language. It pays for nothing else, and no reduction erases any of it.
struct Request {
  /// For Stepper::evaluate().
  std::vector<AtomId> atoms;
  /// For Stepper::read() and write().
  std::vector<std::string> variables;
  /// Models whose edges have labels of their own, such as `.aut` files, always give those.
  Observation events;
  /// Fill in Edge::actors and Edge::initiator.
  bool actors = false;
  bool coverage = false;

  /// A Property of kind `claim`, which the language runs in step with the system, the claim first. Edges
  /// that leave an accepting state have mark 0. A final state repeats, by an edge with edge_flag::stutter.
  /// One edge with edge_flag::violation stands for each way in which the claim ends or fails.
  std::string claim;
  /// The search is for a claim or a formula. Promela then counts the claim in `_nr_pr`.
  bool temporal = false;
  /// Cycles matter, so a reduction must break its own: the model never answers Expansion::partial.
  bool cycles = false;
  /// The search will look for a cycle of ample sets, so the model may leave that to it: see
  /// ModelTraits::may_put_off.
  bool may_put_off = false;
  /// Only weakly fair cycles count, so reductions must keep who can move, and ample sets need
  /// ModelTraits::ample_mark.
  bool fair = false;
  Reductions reductions;
  /// Keep one state of each orbit. A path then means nothing until Model::confirm() has lifted it.
  bool symmetry = false;

  /// Offer Model::native_code() for speed, and not only where the model cannot do without.
  bool native = false;
  /// What a Stepper may allocate within one step before it gives up.
  std::size_t step_memory = std::size_t{1} << 30;
};

}  // namespace trawl
