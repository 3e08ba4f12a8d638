#include "lang/promela/run/stepper.hpp"

#include "lang/promela/ir/transitions.hpp"
#include "lang/promela/run/factored_system.hpp"
#include "lang/promela/run/inside.hpp"

namespace trawl::promela {
namespace {

/// The claim's points that both reach an accepting one and are reached from one.
std::vector<bool> recurring_points(const Program& program, Id claim) {
  Graph forward(program.points.size());
  Graph backward(program.points.size());
  std::vector<bool> reaches(program.points.size());
  for (Id id = 0; id < program.points.size(); ++id) {
    const Point& point = program.points[id];
    if (point.proctype != claim || point.is_final) continue;
    reaches[id] = (point.marks & mark::accept) != 0;
    for (const Option& option : point.options) {
      forward[id].push_back(program.steps[option.step].target);
      backward[forward[id].back()].push_back(id);
    }
  }
  std::vector<bool> reached = reaches;
  mark_predecessors(forward, reaches);
  mark_predecessors(backward, reached);
  for (Id id = 0; id < reaches.size(); ++id) reaches[id] = reaches[id] && reached[id];
  return reaches;
}

}  // namespace

SystemStepper::SystemStepper(const System& system, const NativeLibrary* library,
                             const Independence* independence)
    : system_(system),
      library_(library),
      coverage_(system.program.steps.size()),
      interpreter_(system, coverage_),
      ample_mark_(ample_mark(system, independence)) {
  if (library != nullptr) profiled_.emplace(interpreter_, library->profile());
  if (independence != nullptr) ample_ = std::make_unique<AmpleChooser>(system, *independence);
  if (system.claim != none) recurring_ = recurring_points(system.program, system.claim);
}

FactoredStepper* SystemStepper::factored() {
  if (!factored_ && can_be_factored(system_)) factored_ = std::make_unique<FactoredSystem>(*this);
  return factored_.get();
}

Executor& SystemStepper::executor(StateView state) {
  if (library_ == nullptr || interpreter_.machine().touched != nullptr ||
      inside_of(system_.layout, state.data()))
    return interpreter_;
  if (const NativeLibrary::EntryPoints* const latest = library_->entry_points(); latest != entry_points_) {
    entry_points_ = latest;
    native_ = library_->executor(*latest, *profiled_, coverage_);
  }
  return native_ == nullptr ? *profiled_ : *native_;
}

bool SystemStepper::expand_selected(StateView state, const Selection& selection, Successors& out) {
  const bool moved = executor(state).expand(state, selection, out);
  if (interpreter_.holds_back()) interpreter_.write_held_back(state, out);
  return moved;
}

StateView SystemStepper::without_passed_accept(StateView state) {
  cleared_.assign(state.begin(), state.end());
  cleared_[system_.layout.passed_accept] = {};
  return cleared_;
}

bool SystemStepper::evaluate(StateView state, std::span<std::uint64_t> values) {
  if (system_.has_inner_accept && state[system_.layout.passed_accept] != std::byte{}) {
    // A final state repeats without passing the label again.
    scratch_.clear();
    if (!expand_system(state, 0, scratch_)) state = without_passed_accept(state);
  }
  return executor(state).evaluate(state, timeout_for_property(state), values);
}

bool SystemStepper::timeout_for_property(StateView state) {
  if (!system_.watches_timeout) return false;
  // Only a look ahead: a describer must not hear of these steps.
  Interpreter::Listener listener = interpreter_.listen(nullptr);
  scratch_.clear();
  const bool moves = expand_selected(outer_state(system_.layout, state), {}, scratch_);
  interpreter_.listen(std::move(listener));
  return !moves;
}

Expansion SystemStepper::expand(StateView state, Successors& out) {
  if (system_.has_inner_accept) state = without_passed_accept(state);
  if (system_.claim != none) return expand_with_claim(state, out);
  if (expand_ample(state, 0, out) != none)
    return system_.request.cycles ? Expansion::complete : Expansion::partial;
  if (expand_system(state, 0, out)) return Expansion::complete;
  interpreter_.machine().open(state);
  return interpreter_.machine().all_may_stop() ? Expansion::proper_end : Expansion::deadlock;
}

bool SystemStepper::expand_system(StateView state, std::uint64_t marks, Successors& out) {
  return expand_selected(state, {.marks = marks}, out) ||
         (system_.has_timeout && expand_selected(state, {.timeout = true, .marks = marks}, out));
}

bool SystemStepper::leads_somewhere(StateView state, std::uint32_t pid) {
  // Only a look ahead: a describer must not hear of these steps.
  Interpreter::Listener listener = interpreter_.listen(nullptr);
  trial_.clear();
  expand_selected(state, {.only = pid}, trial_);
  interpreter_.listen(std::move(listener));
  return std::ranges::any_of(trial_.edges(), &Edge::has_target);
}

std::uint32_t SystemStepper::expand_ample(StateView state, std::uint64_t marks, Successors& out) {
  if (ample_ == nullptr || inside_of(system_.layout, state.data())) return none;
  for (std::uint32_t pid = ample_->first(state); pid != none; pid = ample_->next()) {
    // A search for cycles never asks for the rest, so a process that can only fail must not stand for all.
    if (system_.request.cycles && ample_->may_fail(pid) && !leads_somewhere(state, pid)) continue;
    if (expand_selected(state, {.only = pid, .marks = marks | ample_mark_}, out)) return pid;
  }
  return none;
}

std::uint32_t SystemStepper::ample_process(StateView state) {
  scratch_.clear();
  return expand_ample(state, 0, scratch_);
}

void SystemStepper::expand_rest(StateView state, Successors& out) {
  expand_selected(state, {.except = ample_process(state)}, out);
}

Id SystemStepper::claim_point(StateView state) const {
  const Layout& layout = system_.layout;
  return layout.points[static_cast<std::size_t>(read_scalar(state.data() + layout.claim_frame, layout.code))];
}

std::uint64_t SystemStepper::claim_marks(StateView state) const {
  return (system_.program.points[claim_point(state)].marks & mark::accept) != 0 ? 1 : 0;
}

std::uint16_t SystemStepper::claim_failure(const Edge& move, StateView target) const {
  const bool has_ended = move.has_target() && system_.program.points[claim_point(target)].is_final;
  if ((move.flags & edge_flag::assertion) != 0 || has_ended) return edge_flag::violation;
  return move.has_target() ? 0 : move.flags & ~edge_flag::timeout;
}

Expansion SystemStepper::expand_with_claim(StateView state, Successors& out) {
  const std::uint64_t marks = claim_marks(state);
  const bool timeout = timeout_for_property(state);
  scratch_.clear();
  if (!expand_selected(state, {.only = claim_pid, .timeout = timeout}, scratch_)) return Expansion::dead_end;

  for (std::size_t index = 0; index < scratch_.size(); ++index) {
    const Edge& move = scratch_.edges()[index];
    const StateView watched = scratch_.target(move);
    const std::uint16_t failure = claim_failure(move, watched);
    if (on_claim_move) on_claim_move(index, failure);
    if (failure != 0) {
      out.add({}).flags = failure;
    } else if (expand_ample(watched, marks, out) == none && !expand_system(watched, marks, out)) {
      Edge& repeat = out.add(watched);
      repeat.flags = edge_flag::stutter;
      repeat.marks = marks;
    }
  }
  return Expansion::complete;
}

bool SystemStepper::may_recur(StateView state) {
  return system_.claim == none || recurring_[claim_point(state)];
}

std::int64_t SystemStepper::read(StateView state, std::size_t index) {
  const Expr& load = system_.variables[index].load;
  return read_scalar(state.data() + interpreter_.machine().address(load, claim_pid), load.scalar);
}

void SystemStepper::write(std::span<std::byte> state, std::size_t index, std::int64_t value) {
  const Expr& load = system_.variables[index].load;
  write_scalar(state.data() + interpreter_.machine().address(load, claim_pid), load.scalar,
               static_cast<std::int32_t>(value));
}

}  // namespace trawl::promela
