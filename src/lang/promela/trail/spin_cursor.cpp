#include "lang/promela/trail/spin_cursor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/replay.hpp"

namespace trawl::promela {
namespace {

/// Which of a point's statements a step is, counted as SpinTable::Offers lists them.
struct OptionRank {
  bool is_escape = false;
  std::size_t index = 0;
  std::size_t count = 0;
};

/// Escapes come first among the options, and outrank the first of the point's own.
std::size_t first_own_option(const Point& point) {
  std::size_t first = 0;
  for (std::size_t i = 1; i < point.options.size(); ++i)
    if (point.options[i].starts_rank) first = i;
  return first;
}

std::optional<OptionRank> rank_of(const Point& point, Id step) {
  const auto taken = std::ranges::find(point.options, step, &Option::step);
  if (taken == point.options.end()) return std::nullopt;
  const std::size_t own = first_own_option(point);
  OptionRank rank{.is_escape = static_cast<std::size_t>(taken - point.options.begin()) < own};
  const Id leader = point.options[taken->group_start].step;
  for (std::size_t i = rank.is_escape ? 0 : own; i < (rank.is_escape ? own : point.options.size()); ++i) {
    // To SPIN a d_step is one statement, even if it opens with a choice.
    if (point.options[i].group_start != i) continue;
    ++rank.count;
    if (point.options[i].step < leader) ++rank.index;
  }
  return rank;
}

}  // namespace

bool SpinCursor::is_idle(Id point) const {
  const std::vector<Option>& options = program_->points[point].options;
  if (first_own_option(program_->points[point]) + 1 != options.size()) return false;
  const Step& step = program_->steps[options.back().step];
  return step.kind == Step::Kind::condition && !step.in_d_step && (step.is_jump || step.is_skip);
}

SpinCursor::Position& SpinCursor::position_of(const Happening& happening) {
  Position& position = positions_[happening.pid];
  if (position.automaton != nullptr) return position;
  const Proctype& proctype = program_->proctypes[happening.step->proctype];
  for (const auto& [number, automaton] : table_->automata())
    if (automaton.name == proctype.name) return position = {&automaton, automaton.start, proctype.start};
  throw TraceMismatch(fmt::format("SPIN knows no '{}'", proctype.name));
}

void SpinCursor::follow(const Happening& happening, std::vector<SpinStep>& steps) {
  const Step& step = *happening.step;
  Position& position = position_of(happening);
  const Id point = std::exchange(position.point, step.target);
  if (program_->points[point].in_d_step()) return;

  const auto take = [&](const SpinTable::Transition& transition, bool idle) {
    steps.push_back({happening.pid, transition.id, idle});
    position.state = transition.target;
  };
  const std::optional<OptionRank> rank =
      rank_of(program_->points[point], static_cast<Id>(&step - program_->steps.data()));
  for (std::size_t skipped = 0; rank && skipped <= position.automaton->states.size(); ++skipped) {
    const SpinTable::Offers offers = position.automaton->offers(position.state);
    if (!rank->is_escape && is_idle(point)) {
      if (offers.is_idle()) take(offers.own.front(), true);
      return;
    }
    const std::vector<SpinTable::Transition>& list = rank->is_escape ? offers.escapes : offers.own;
    if (list.size() == rank->count && (rank->is_escape || !offers.is_idle())) {
      take(list[rank->index], false);
      if (step.kind == Step::Kind::removal) positions_.erase(happening.pid);
      return;
    }
    if (!offers.is_idle()) break;
    take(offers.own.front(), true);
  }
  throw TraceMismatch(
      fmt::format("SPIN has other choices than trawl at {}:{}", step.place.file, step.place.line));
}

void SpinCursor::follow(std::span<const Happening> happenings, std::vector<SpinStep>& steps) {
  for (const Happening& happening : happenings)
    if (happening.pid != trace_pid) follow(happening, steps);
}

}  // namespace trawl::promela
