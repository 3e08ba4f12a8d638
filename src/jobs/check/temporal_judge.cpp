#include "jobs/check/temporal_judge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/units.hpp"
#include "logic/evaluate.hpp"

namespace trawl {
namespace {

using logic::Truth;

/// A run, reduced to what the judgement needs.
class ObservedRun {
 public:
  ObservedRun(const Trace& trace, std::vector<AtomId> atoms)
      : path_(trace.path),
        atoms_(std::move(atoms)),
        words_(logic::words_for(atoms_.size())),
        walker_(*trace.model),
        describer_(trace.model->describer()) {
    if (path_.loop > path_.choices.size()) throw TraceMismatch("its cycle starts after its last step");
    last_ = walker_.take(path_.initial);
    for (std::size_t step = 0; step < path_.choices.size(); ++step) {
      look(step);
      if (path_.loop && step >= *path_.loop) {
        take_in_cycle(path_.choices[step]);
      } else {
        last_ = walker_.take(path_.choices[step]);
      }
    }
    if (!last_.has_target()) {
      if (path_.loop) throw TraceMismatch("its cycle does not close");
    } else if (!path_.loop) {
      look(path_.choices.size());
    } else if (*path_.loop < path_.choices.size()) {
      if (!describer_->equivalent(cycle_start_, walker_.state()))
        throw TraceMismatch("its cycle does not close");
    } else {
      look(path_.choices.size());
      const Expansion end = walker_.expansion();
      if (end != Expansion::proper_end && end != Expansion::deadlock)
        throw TraceMismatch("its last state is not final");
    }
  }

  [[nodiscard]] logic::Word word() const {
    return {letters_.size() / words_, path_.loop, [this](std::size_t position, AtomId atom) {
              const auto variable =
                  static_cast<std::size_t>(std::ranges::lower_bound(atoms_, atom) - atoms_.begin());
              return logic::value_of(std::span(letters_).subspan(position * words_), variable);
            }};
  }

  [[nodiscard]] bool cycle_has(std::optional<AtomId> atom) const {
    const logic::Word all = word();
    for (std::size_t position = all.loop.value_or(all.length); atom && position < all.length; ++position) {
      if (all.holds(position, *atom)) return true;
    }
    return false;
  }

  [[nodiscard]] bool is_endless() const { return path_.loop.has_value(); }
  /// The system has stopped, and only a claim goes on.
  [[nodiscard]] bool stands_still() const { return is_endless() && !system_moves_; }
  [[nodiscard]] std::uint64_t cycle_marks() const { return marks_; }
  [[nodiscard]] bool moves(std::uint32_t actor) const { return movers_.contains(actor); }
  [[nodiscard]] bool is_ever_able(std::uint32_t actor) const { return able_in_.contains(actor); }
  /// Those that can begin a step in every state of the cycle, and never move.
  [[nodiscard]] std::vector<std::uint32_t> starved() const {
    std::vector<std::uint32_t> actors;
    for (const auto& [actor, states] : able_in_) {
      if (states == path_.choices.size() - *path_.loop && !moves(actor)) actors.push_back(actor);
    }
    return actors;
  }
  /// The events that are possible in the cycle, and never happen.
  [[nodiscard]] std::vector<FairStep> starved_steps() const {
    std::vector<FairStep> steps;
    for (const auto& [step, is_taken] : possible_steps_)
      if (!is_taken) steps.push_back(step);
    return steps;
  }
  /// Where the cycle starts.
  [[nodiscard]] std::vector<Position> positions() const { return describer_->positions(cycle_start_); }

  /// The variables that a turn of the cycle leaves changed. They are dead, or the cycle would not be closed.
  [[nodiscard]] std::vector<std::string> drifting_variables() const {
    const std::vector<Variable> before = describer_->variables(cycle_start_);
    const std::vector<Variable> after = describer_->variables(walker_.state());
    std::vector<std::string> names;
    for (std::size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
      if (before[i] != after[i]) names.push_back(after[i].name);
    }
    return names;
  }

 private:
  void look(std::size_t position) {
    if (!walker_.has_state()) throw TraceMismatch("it has no initial state");
    if (position == path_.loop) {
      cycle_start_.reserve(walker_.state().size() + Successors::slack);
      cycle_start_.assign(walker_.state().begin(), walker_.state().end());
    }
    letters_.resize(letters_.size() + words_);
    if (!atoms_.empty() && !walker_.stepper().evaluate(walker_.state(), std::span(letters_).last(words_))) {
      throw FailedCondition(
          fmt::format("one of its conditions has a run-time error {}",
                      position == 0 ? "in the initial state" : "after " + show_count(position, "step")));
    }
  }

  void take_in_cycle(std::uint32_t choice) {
    std::set<std::uint32_t> able;
    for (const Edge& edge : walker_.edges()) {
      if ((edge.flags & (edge_flag::stutter | edge_flag::violation)) == 0) able.insert(edge.initiator);
      for (const Event& event : walker_.successors().events(edge))
        possible_steps_[{std::string(event.label), event.actor}] |=
            static_cast<std::size_t>(&edge - walker_.edges().data()) == choice;
    }
    for (const std::uint32_t actor : able) ++able_in_[actor];
    if (choice < walker_.edges().size() && (walker_.edges()[choice].actors & actor_bit(63)) != 0) {
      // All later actors share that bit, but the step's story tells them apart.
      for (const Statement& part : describer_->step(walker_.state(), choice).parts) movers_.insert(part.pid);
    }
    last_ = walker_.take(choice);
    marks_ |= last_.marks;
    if ((last_.flags & edge_flag::stutter) != 0) return;
    system_moves_ = true;
    movers_.insert(last_.initiator);
    for (std::uint32_t actor = 0; actor < 63; ++actor) {
      if ((last_.actors & actor_bit(actor)) != 0) movers_.insert(actor);
    }
  }

  const Path& path_;
  std::vector<AtomId> atoms_;
  std::size_t words_;
  Walker walker_;
  std::unique_ptr<Describer> describer_;
  std::vector<std::uint64_t> letters_;
  Edge last_;
  State cycle_start_;
  std::uint64_t marks_ = 0;
  bool system_moves_ = false;
  std::set<std::uint32_t> movers_;
  std::map<FairStep, bool> possible_steps_;       ///< in the cycle, and whether each is taken
  std::map<std::uint32_t, std::size_t> able_in_;  ///< by actor, in how many states of the cycle
};

bool is_falsified(const logic::Formula& formula, const logic::Word& word) {
  const Truth plain = evaluate(formula, word);
  if (plain != Truth::open) return plain == Truth::no;
  // It can take reasoning to see that no continuation would help, and either automaton may supply that.
  return accepts(translate(apply(logic::Op::negation, formula)), word) == Truth::yes ||
         accepts(translate(formula), word) == Truth::no;
}

std::string violation_by_claim(const Trace& trace, const ObservedRun& run) {
  if (!run.is_endless()) return replay_to_failure(*trace.model, trace.path, Failure::violation);
  return run.cycle_marks() != 0 ? "the claim passes an accept label for ever" : "";
}

/// What is wrong with the run; empty if nothing is.
std::string violation_of(const TemporalGoal& goal, const PropertyResult& property, const ObservedRun& run) {
  const std::string kind_of_run = run.stands_still() ? "a run that stops" : "an endless run";
  if (goal.formula && is_falsified(*goal.formula, run.word())) {
    if (run.is_endless()) return fmt::format("{} is false of {}", goal.text, kind_of_run);
    const std::size_t steps = property.trace->path.choices.size();
    return fmt::format("{} fails {}", goal.text,
                       steps == 0 ? "in the initial state" : "after " + show_count(steps, "step"));
  }
  if (goal.automaton && accepts(*goal.automaton, run.word()) == Truth::yes) {
    return fmt::format("{} accepts {}", goal.text,
                       run.is_endless() ? kind_of_run : "every run that starts like this");
  }
  if (!goal.claim.empty()) {
    if (std::string message = violation_by_claim(*property.trace, run); !message.empty()) return message;
  }
  if (run.cycle_has(goal.accepting)) {
    return run.stands_still() ? "a process stops at an accept label"
                              : "a process is at an accept label again and again";
  }
  if (goal.needs_progress && run.is_endless() && !run.stands_still() && !run.cycle_has(goal.progress)) {
    return "a cycle avoids every progress label";
  }
  return "";
}

std::string listed(const std::vector<std::string>& items) {
  constexpr std::size_t most_named = 8;
  std::string text;
  for (std::size_t i = 0; i < std::min(items.size(), most_named); ++i) {
    text += (i == 0 ? "" : i + 1 == items.size() ? " and " : ", ") + items[i];
  }
  return items.size() > most_named ? fmt::format("{} and {} more", text, items.size() - most_named) : text;
}

void explain_cycle(const ObservedRun& run, PropertyResult& property) {
  if (run.stands_still()) {
    property.advice.emplace_back(
        "Nothing can move after that. A run that stops counts as repeating its last state for ever.");
    return;
  }
  const Path& path = property.trace->path;
  const std::size_t first = *path.loop + 1;
  const std::vector<std::uint32_t> starved = run.starved();
  std::vector<std::string> moving;
  std::vector<std::string> always_able;
  std::vector<std::string> sometimes_able;
  std::vector<std::string> blocked;
  for (const Position& position : run.positions()) {
    const Statement& next = position.next;
    const std::string name = fmt::format("{}({})", next.process, next.pid);
    const std::string placed = fmt::format("{} at {}:{}", name, next.place.file, next.place.line);
    if (run.moves(next.pid)) {
      moving.push_back(name);
    } else if (run.is_ever_able(next.pid)) {
      (std::ranges::count(starved, next.pid) > 0 ? always_able : sometimes_able).push_back(placed);
    } else if (!position.may_stop) {
      blocked.push_back(placed);
    }
  }
  property.advice.push_back((first == path.choices.size() ? fmt::format("Step {} repeats for ever", first)
                                                          : fmt::format("Steps {} to {} repeat for ever",
                                                                        first, path.choices.size())) +
                            (moving.empty() ? "." : ", with moves of " + listed(moving) + '.'));
  if (const std::vector<std::string> drifting = run.drifting_variables(); !drifting.empty()) {
    property.advice.push_back(
        fmt::format("Only {} may differ from turn to turn, which changes neither a step nor the property.",
                    listed(drifting)));
  }
  const auto tell = [&](const char* how, const std::vector<std::string>& processes) {
    if (!processes.empty())
      property.advice.push_back(fmt::format("Never moving again, {}: {}.", how, listed(processes)));
  };
  tell("and unable to", blocked);
  tell("and able to only now and then, which weak fairness does not help", sometimes_able);
  tell("although always able to", always_able);
  if (!starved.empty()) {
    property.advice.emplace_back(
        "So this cycle is unfair. If every process that stays able to move gets its turn, give --fair.");
  }
}

}  // namespace

Request judging_request(const TemporalGoal& goal) {
  std::set<AtomId> atoms;
  if (goal.formula) std::ranges::copy(atoms_of(*goal.formula), std::inserter(atoms, atoms.end()));
  if (goal.automaton) atoms.insert(goal.automaton->atoms.begin(), goal.automaton->atoms.end());
  if (goal.accepting) atoms.insert(*goal.accepting);
  if (goal.progress) atoms.insert(*goal.progress);
  return {.atoms = {atoms.begin(), atoms.end()},
          .events = {.fair_labels = goal.has_fair_labels},
          .actors = true,
          .claim = goal.claim,
          .temporal = goal.temporal,
          .cycles = true};
}

void judge(const TemporalGoal& goal, PropertyResult& property) {
  const ObservedRun run(*property.trace, judging_request(goal).atoms);
  std::string message = violation_of(goal, property, run);
  if (message.empty()) throw TraceMismatch("the run does not violate the property");
  if (const std::vector<FairStep> starved = run.starved_steps(); goal.has_fair_labels && !starved.empty()) {
    throw StarvedSteps(
        fmt::format("its cycle is unfair to {} of process {}", starved.front().event, starved.front().actor),
        starved);
  }
  if (const std::vector<std::uint32_t> starved = run.starved(); property.trace->fair && !starved.empty()) {
    throw UnfairRun(fmt::format("its cycle is unfair to process {}", starved.front()), starved.front());
  }
  property.verdict = Verdict::violated;
  property.message = std::move(message);
  property.advice.clear();
  if (run.is_endless()) explain_cycle(run, property);
}

}  // namespace trawl
