#include "model/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "model/full_expansion.hpp"

namespace trawl {
namespace {

void note_changes(const std::vector<Variable>& before, const std::vector<Variable>& after, Step& step) {
  std::vector<Variable>& changes = step.changes;
  // The lists have the same names in the same order, unless a process came or went.
  std::size_t aligned = 0;
  for (; aligned < std::min(before.size(), after.size()) && before[aligned].name == after[aligned].name;
       ++aligned)
    if (before[aligned].text != after[aligned].text) changes.push_back(after[aligned]);
  std::unordered_map<std::string_view, std::string_view> others;
  for (const Variable& old : std::span(before).subspan(aligned)) others.emplace(old.name, old.text);
  for (const Variable& now : std::span(after).subspan(aligned)) {
    const auto old = others.find(now.name);
    if (old == others.end() || old->second != now.text) changes.push_back(now);
    if (old != others.end()) others.erase(old);
  }
  for (const Variable& old : std::span(before).subspan(aligned))
    if (others.contains(old.name)) step.removed.push_back(old.name);
}

std::string describe_deadlock(const std::vector<Position>& positions) {
  constexpr std::size_t most_named = 3;
  std::string message;
  std::size_t waiting = 0;
  for (const Position& position : positions) {
    if (position.may_stop || ++waiting > most_named) continue;
    const Statement& next = position.next;
    message += fmt::format("{} {}({}) waits at {}:{}", waiting == 1 ? ":" : ",", next.process, next.pid,
                           next.place.file, next.place.line);
  }
  if (waiting > most_named) message += fmt::format(", and {} more", waiting - most_named);
  return "nothing can move" + message;
}

}  // namespace

Walker::Walker(const Model& model) : stepper_(model.stepper()) { stepper_->initial_states(successors_); }

const Successors& Walker::successors() {
  if (std::exchange(expanded_, true)) return successors_;
  expansion_ = expand_fully(*stepper_, state_, successors_);
  return successors_;
}

std::span<const Edge> Walker::edges() { return successors().edges(); }

Expansion Walker::expansion() {
  (void)successors();
  return expansion_;
}

Edge Walker::take(std::uint32_t choice) {
  if (choice >= edges().size())
    throw TraceMismatch(has_state_ ? fmt::format("step {} is not possible", steps_ + 1)
                                   : "its initial state does not exist");
  const Edge edge = edges()[choice];
  if (has_state_) ++steps_;
  if (edge.has_target()) {
    const StateView target = successors_.target(edge);
    state_.assign(target.begin(), target.end());
    // Like a target in a buffer, a state may be read a little past its end.
    state_.reserve(state_.size() + Successors::slack);
    has_state_ = true;
  }
  successors_.clear();
  expanded_ = !edge.has_target();
  expansion_ = Expansion::dead_end;
  return edge;
}

Narrator::Narrator(const Model& model, std::uint32_t initial)
    : walker_(model), describer_(model.describer()) {
  start_ = {.choice = initial, .flags = walker_.take(initial).flags};
  if (start_.flags != 0) start_.story = describer_->start(initial);
}

StepStory Narrator::preview(std::uint32_t choice) { return describer_->step(walker_.state(), choice); }

Step Narrator::tell(std::uint32_t choice) {
  Step step{.choice = choice};
  if (choice < walker_.edges().size()) step.story = preview(choice);
  (void)variables();
  const std::vector<Variable> before = std::move(variables_);
  step.flags = walker_.take(choice).flags;
  note_changes(before, variables(), step);
  return step;
}

const std::vector<Variable>& Narrator::variables() {
  if (walker_.has_state() && std::exchange(variables_step_, walker_.steps()) != walker_.steps())
    variables_ = describer_->variables(walker_.state());
  return variables_;
}

std::vector<Position> Narrator::positions() {
  return walker_.has_state() ? describer_->positions(walker_.state()) : std::vector<Position>();
}

Path up_to(const Model& model, const Path& path, std::uint16_t flags) {
  Path cut{path.initial};
  Walker walker(model);
  Edge edge = walker.take(path.initial);
  while ((edge.flags & flags) == 0 && cut.choices.size() < path.choices.size())
    edge = walker.take(cut.choices.emplace_back(path.choices[cut.choices.size()]));
  return cut;
}

std::string replay_to_failure(const Model& model, const Path& path, Failure failure) {
  if (path.loop) throw TraceMismatch("it has a cycle, where a finite run is due");
  Narrator narrator(model, path.initial);
  Step last = narrator.start();
  for (std::size_t i = 0; i + 1 < path.choices.size(); ++i) narrator.walker().take(path.choices[i]);
  if (!path.choices.empty()) last = narrator.tell(path.choices.back());

  const auto failed = [&](std::uint16_t flag, const std::string& told, const char* what) {
    if ((last.flags & flag) == 0) throw TraceMismatch(fmt::format("it does not end in {}", what));
    return told.empty() ? fmt::format("the run ends in {}", what) : told;
  };
  switch (failure) {
    case Failure::assertion:
      return failed(edge_flag::assertion, last.story.assertion, "a failed assertion");
    case Failure::error:
      return failed(edge_flag::error | edge_flag::violation,
                    last.story.error.empty() ? last.story.violation : last.story.error, "a run-time error");
    case Failure::violation:
      return failed(edge_flag::violation, last.story.violation, "a violation");
    case Failure::deadlock:
      break;
  }
  if (narrator.walker().expansion() != Expansion::deadlock)
    throw TraceMismatch("it does not end in a deadlock");
  return describe_deadlock(narrator.positions());
}

}  // namespace trawl
