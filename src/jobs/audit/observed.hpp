#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "jobs/audit/recipe.hpp"

namespace trawl::audit {

/// What a formula can see of an observer.
enum class Phase : std::uint8_t {
  idle,
  settled,  ///< nothing that follows matters, so the run is not followed further
  failed,
  alert,
  alert_anew,  ///< like `alert`. An observer goes from one to the other to show that it has made progress.
};

/// An observer's part of a state.
struct Memory {
  Phase phase = Phase::idle;
  std::string remark;
  std::map<std::string, std::uint32_t> open;
};

/// What a search has seen anywhere: the places in its coverage.
enum Note : std::uint8_t { triggered, overflowed, note_count };

/// The start of a run, a timeout, or a step with events. Observers never see other steps, so reductions may
/// merge and reorder those.
struct Sight {
  bool is_start = false;
  bool is_timeout = false;
  std::span<const Event> events;
  /// Watch::condition in the step's source and in its target.
  std::function<bool()> before;
  std::function<bool()> after;
  std::span<std::uint8_t> notes;
};

/// A deterministic automaton over a model's events. It is called on many threads.
struct Watch {
  Observation events;
  std::optional<AtomId> condition;
  std::function<void(Memory&, const Sight&)> follow;
  /// Optional: the memory as a variable of the counterexample.
  std::function<Variable(const Memory&)> show;
};

/// In a Request to an observed model, the atom that is true in this phase.
[[nodiscard]] constexpr AtomId atom_of(Phase phase) { return UINT32_MAX / 2 + static_cast<AtomId>(phase); }

/// The model in step with an observer. Edges keep their indices, and lose their events. Its coverage is a
/// byte for each Note.
[[nodiscard]] Recipe observed(Recipe model, Watch watch);

/// Of a state of an observed model.
[[nodiscard]] Memory memory_of(StateView state);

}  // namespace trawl::audit
