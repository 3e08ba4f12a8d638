#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "trawl/model.hpp"

namespace trawl {

/// A counterexample. Its steps are told when they are shown, because there may be millions.
struct Trace {
  /// Without reductions or native code. `path` has been replayed on it.
  std::shared_ptr<const Model> model;
  Path path;
  bool shortest = false;
  /// What a later replay must know: Request::temporal and Request::claim of `model`, and whether only fair
  /// runs counted.
  bool temporal = false;
  std::string claim;
  bool fair = false;
  /// Which form of the model it is a run of, for a language that has several.
  std::string variant;
};

/// A path that is no run of the model, or does not show what it should.
class TraceMismatch : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Follows one run, edge by edge. What would leave the model's graph throws TraceMismatch.
class Walker {
 public:
  /// Stands before the start, where edges() are those to the initial states.
  explicit Walker(const Model& model);

  /// All edges from here; none after an edge without a target.
  [[nodiscard]] std::span<const Edge> edges();
  /// Holds the targets and events of edges().
  [[nodiscard]] const Successors& successors();
  /// Never Expansion::partial.
  [[nodiscard]] Expansion expansion();
  /// Follows edges()[choice]. After an edge without a target, state() stays that edge's source.
  Edge take(std::uint32_t choice);

  /// False until an initial state has been reached.
  [[nodiscard]] bool has_state() const noexcept { return has_state_; }
  [[nodiscard]] StateView state() const noexcept { return state_; }
  /// The edges taken from the initial state on.
  [[nodiscard]] std::size_t steps() const noexcept { return steps_; }
  [[nodiscard]] Stepper& stepper() noexcept { return *stepper_; }

 private:
  std::unique_ptr<Stepper> stepper_;
  Successors successors_;
  Expansion expansion_ = Expansion::complete;
  State state_;
  std::size_t steps_ = 0;
  bool has_state_ = false;
  bool expanded_ = true;
};

/// One step of a run, in people's terms.
struct Step {
  std::uint32_t choice = 0;
  std::uint16_t flags = 0;
  StepStory story;
  std::vector<Variable> changes;
  std::vector<std::string> removed;  ///< variables that exist no more, such as the locals of an ended process
};

/// A Walker that can tell what it does.
class Narrator {
 public:
  Narrator(const Model& model, std::uint32_t initial);

  /// The edge to the initial state. It has a story only if it fails.
  [[nodiscard]] const Step& start() const noexcept { return start_; }
  /// What edge `choice` would do.
  [[nodiscard]] StepStory preview(std::uint32_t choice);
  Step tell(std::uint32_t choice);

  [[nodiscard]] const std::vector<Variable>& variables();
  [[nodiscard]] std::vector<Position> positions();
  /// For steps that need no telling.
  [[nodiscard]] Walker& walker() noexcept { return walker_; }

 private:
  Walker walker_;
  std::unique_ptr<Describer> describer_;
  Step start_;
  std::vector<Variable> variables_;
  std::size_t variables_step_ = SIZE_MAX;  ///< Walker::steps() when `variables_` was read
};

/// A finite path, cut after its first edge with one of these flags. Throws TraceMismatch.
[[nodiscard]] Path up_to(const Model& model, const Path& path, std::uint16_t flags);

/// What can go wrong at the end of a finite path. A model's own observer reports errors too, so an edge with
/// edge_flag::violation also counts as one.
enum class Failure : std::uint8_t { assertion, error, violation, deadlock };

/// Replays `path` and returns the message of the failure at its end. Throws TraceMismatch if there is none.
[[nodiscard]] std::string replay_to_failure(const Model& model, const Path& path, Failure failure);

}  // namespace trawl
