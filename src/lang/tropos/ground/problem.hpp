#pragma once

#include <memory>

#include "lang/tropos/ground/world.hpp"
#include "lang/tropos/process.hpp"

namespace trawl::tropos {

/// Whether some valid scenario comes to a state where `goal` is true.
struct Question {
  enum class Kind : std::uint8_t {
    consistency,
    instance,
    fulfilment,
    assertion,
    possibility,
    obligation,
    premise,
    step,
    creation
  };
  Kind kind;
  std::string name;
  std::string text;
  Place place;
  Node goal = Terms::yes;
  /// It has an operator that can tell how often a state repeats.
  bool counts_steps = false;

  // For the evaluator, where the goal comes from the text.
  const Formula* formula = nullptr;
  const Clause* clause = nullptr;
  ClassId subject = 0;
  bool is_trigger = false;

  /// A scenario is good news.
  [[nodiscard]] bool wants_scenario() const { return kind != Kind::assertion && kind != Kind::obligation; }
};

/// A way for a process to make an instance, at which a bound may cut its runs off.
struct Creation {
  ClassId subject = 0;
  /// Which instance of the class it makes, from 0. One past the bound has no slot, so the goal is only that
  /// the step is due.
  std::size_t slot = 0;
  Question question;
};

/// A variable of a scenario, for people.
struct Shown {
  std::string name;
  std::vector<std::pair<std::string, Node>> values;
};

/// A model within its bounds. After its construction, any thread may read it.
struct Problem {
  /// `task` is the class that `process` implements. Throws InputError.
  Problem(const Requirements& model, const SourceMap& sources, const std::vector<std::uint32_t>& bounds,
          const Process* process, ClassId task);

  /// The task and its descendants, whose clauses are obligations.
  [[nodiscard]] bool is_implemented(ClassId id) const { return task && world.model.is_within(id, *task); }
  /// A number of states within which the question has a scenario, if it has any.
  [[nodiscard]] std::optional<std::size_t> threshold(const Question& question) const;
  /// The same without anything that must happen eventually, so that any start of a run is a scenario.
  [[nodiscard]] Problem without_eventualities() const;

  World world;
  std::optional<ClassId> task;
  /// Each holds in every state of a valid scenario.
  std::vector<Node> constraints;
  std::vector<Node> fairness;
  /// These follow from the constraints, in a form that helps reasoning about limits.
  std::vector<Node> lemmas;
  std::vector<Question> questions;
  std::vector<Shown> shown;
  std::vector<Place> class_places;

  // Of a process.
  std::vector<std::pair<Node, Statement>> moves;
  std::vector<Creation> creations;
  /// For each slot of a class that it sends, when its creation conditions cannot be met.
  std::map<std::pair<ClassId, std::size_t>, Node> excuses;
  /// The most steps that its copies can take together.
  std::optional<std::size_t> process_steps = 0;
  bool counts_steps = false;
  /// From without_eventualities(): its scenarios need not meet the model's text.
  bool is_relaxed = false;
};

[[nodiscard]] bool counts_steps(const Formula& formula);

}  // namespace trawl::tropos
