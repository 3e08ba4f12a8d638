#include "lang/promela/run/effects.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "lang/promela/run/printing.hpp"

#include "trawl/stop_token.hpp"

namespace trawl::promela {

std::string describe_truncation(std::int32_t value, std::int32_t kept, const std::string& target) {
  return fmt::format("{} does not fit {}, and is truncated to {}", value, target, kept);
}

RepeatDetector::Verdict RepeatDetector::sample(StateView state, Id point) {
  constexpr std::uint64_t most_samples = std::uint64_t{1} << 31;
  if (samples_ != 0 && point == kept_point_ && std::ranges::equal(state, kept_)) return Verdict::repeats;
  if (std::has_single_bit(++samples_)) {
    kept_.assign(state.begin(), state.end());
    kept_point_ = point;
  }
  const bool gives_up =
      samples_ > most_samples || (samples_ % unwatched_rounds == 0 && StopToken::stop_requested());
  return gives_up ? Verdict::too_long : Verdict::go_on;
}

Run Effects::start() {
  const Layout& layout = system_.layout;
  Run run{.state = State(layout.globals_size)};
  log_.clear();
  machine_.open(run.state);
  const Place* place = nullptr;
  try {
    if (program_.has_c()) system_.c.initialise(none, run.state.data() + layout.c_data);
    for (const Store& initialiser : program_.initialisers) {
      place = &program_.variables[initialiser.target.ref].place;
      store(initialiser, claim_pid, run);
    }
    for (const auto& [id, pid] :
         {std::pair(system_.claim, claim_pid), std::pair(program_.trace, trace_pid)}) {
      if (id == none) continue;
      place = &program_.proctypes[id].place;
      place_frame(program_.proctypes[id], pid, run);
      for (const Store& initialiser : program_.proctypes[id].initialisers) store(initialiser, pid, run);
    }
    for (Id id = 0; id < program_.proctypes.size(); ++id) {
      const Proctype& proctype = program_.proctypes[id];
      place = &proctype.place;
      for (std::uint32_t i = 0; i < proctype.instances; ++i) create(id, {}, proctype.priority, run);
    }
  } catch (const RunTimeError& error) {
    run.flags = edge_flag::error;
    run.error = fmt::format("{}, in a declaration at {}:{}", error.message, place->file, place->line);
  }
  return run;
}

void Effects::apply(const Move& move, Run& run) {
  log_.resize(run.happenings);
  machine_.view(run.state.data(), run.processes);
  merging_ = false;
  try {
    take(move, run);
  } catch (const RunTimeError& error) {
    run.flags |= edge_flag::error;
    run.error = fmt::format("{} at {}:{}", error.message, current_->place.file, current_->place.line);
  }
  run.happenings = log_.size();
}

void Effects::remove_finished(std::uint32_t processes, Run& run) {
  if (!has_vanishing_ || (run.flags & edge_flag::no_target) != 0) return;
  for (; run.processes > 0; run.state.resize(machine_.frame(--run.processes))) {
    const std::uint32_t pid = run.processes - 1;
    // The youngest of a stored state has not finished. So if it has now, its point is touched already, and
    // the other processes' steps need not depend on that.
    if (run.processes < processes) machine_.touch(machine_.frame(pid), system_.layout.code.bytes());
    const std::int32_t code = read_scalar(run.state.data() + machine_.frame(pid), system_.layout.code);
    const Point& point = program_.points[system_.layout.points[static_cast<std::size_t>(code)]];
    if (!point.vanishes) break;
    if (!logging_) continue;
    log_.push_back(
        {.step = &program_.steps[program_.proctypes[point.proctype].removal], .pid = pid, .merged = true});
    ++run.happenings;
  }
  machine_.view(run.state.data(), run.processes);
}

void Effects::take(const Move& move, Run& run) {
  run.keeps_control = false;
  begin(*move.step, run);
  if (!move.error.empty()) {
    if (move.answer != nullptr) {
      run.pid = move.partner;
      begin(*move.answer, run);
    }
    throw RunTimeError{move.error};
  }
  if (move.answer == nullptr) {
    execute(*move.step, run);
  } else {
    shake_hands(move, run);
  }
  if (current_->then == Step::Then::d_step) finish_d_step(current_, run);
  if ((run.flags & edge_flag::gave_up) != 0) return;
  if (current_->then == Step::Then::atomic) {
    run.keeps_control = true;
  } else if (current_->target != none) {
    settle(current_->target, run);
  }
}

void Effects::begin(const Step& step, Run& run) {
  current_ = &step;
  if (run.pid < claim_pid) run.actors |= actor_bit(run.pid);
  if (!logging_) return;
  log_.push_back({.step = &step, .pid = run.pid, .merged = merging_});
  for (const FairLabel& label : step.fair_labels) log_.back().fair_labels.push_back(event_of(label, run.pid));
}

std::string Effects::event_of(const FairLabel& label, std::uint32_t pid) {
  if (!label.value) return label.name;
  try {
    return fmt::format("{}({})", label.name,
                       show_value(program_, label.value->scalar, machine_.evaluate(*label.value, pid)));
  } catch (const RunTimeError&) {
    // The error is not the model's.
    return label.name + "(?)";
  }
}

void Effects::execute(const Step& step, Run& run) {
  if (step.spawn) spawn(*step.spawn, run);
  switch (step.kind) {
    case Step::Kind::condition:
      break;
    case Step::Kind::assignment:
      for (const Store& part : step.stores) store(part, run.pid, run);
      break;
    case Step::Kind::assertion:
      if (machine_.evaluate(step.values[0], run.pid) != 0) break;
      run.flags |= run.pid == claim_pid ? edge_flag::assertion : system_.assertion_flag;
      if (logging_) log_.back().violated = true;
      break;
    case Step::Kind::print:
      print(step, run);
      break;
    case Step::Kind::send:
      send(step, run);
      break;
    case Step::Kind::receive:
      receive(step, run);
      break;
    case Step::Kind::set_priority: {
      const auto pid = static_cast<std::uint32_t>(machine_.evaluate(step.values[0], run.pid));
      const std::int32_t priority = machine_.evaluate(step.values[1], run.pid);
      if (pid >= run.processes) throw RunTimeError{"set_priority names no process"};
      if (priority < 0 || priority > 255) throw RunTimeError{"a priority is from 0 to 255"};
      write(machine_.frame(pid) + system_.layout.priority, byte_scalar, priority, run);
      break;
    }
    case Step::Kind::c_code:
      run_c(step, run);
      break;
    case Step::Kind::removal:
      run.state.resize(machine_.frame(--run.processes));
      break;
  }
  arrive(step, run);
}

void Effects::arrive(const Step& step, Run& run) {
  const Layout& layout = system_.layout;
  coverage_[static_cast<std::size_t>(&step - program_.steps.data())] = 1;
  if (layout.last != none && run.pid < claim_pid && step.then != Step::Then::d_step)
    write(layout.last, byte_scalar, static_cast<std::int32_t>(run.pid), run);
  if (step.target == none) return;
  if (system_.passes_accept(step)) write(layout.passed_accept, byte_scalar, 1, run);
  const Point& target = program_.points[step.target];
  if (target.is_final) coverage_[program_.proctypes[step.proctype].removal] = 1;
  if (!target.in_d_step())
    write(machine_.frame(run.pid), layout.code, static_cast<std::int32_t>(target.code), run);
  reset(step.resets, run.pid, run);
}

void Effects::shake_hands(const Move& move, Run& run) {
  const Queue queue = machine_.queue(machine_.evaluate(move.step->channel, run.pid));
  machine_.sent_values(*move.step, run.pid, values_);
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (logging_) note_truncation(values_[i], queue.type->fields[i], none);
    values_[i] = queue.type->fields[i].truncate(values_[i]);
  }
  announce(queue, Step::Kind::send, run);
  arrive(*move.step, run);
  const std::uint32_t sender = std::exchange(run.pid, move.partner);

  begin(*move.answer, run);
  if (logging_) log_.back().answers = true;
  deliver(*move.answer, queue, run);
  arrive(*move.answer, run);

  run.pid = sender;
  settle(move.step->target, run);
  run.pid = move.partner;
  current_ = move.answer;
}

void Effects::finish_d_step(const Step* step, Run& run) {
  constexpr std::uint64_t fully_logged_steps = 1000;
  std::set<const Step*> logged;
  repeats_.reset();
  for (std::uint64_t steps = 1; step->then == Step::Then::d_step; ++steps) {
    const Point& here = program_.points[step->target];
    inner_moves_.clear();
    machine_.add_options(here, run.pid, inner_moves_);
    const Id point = step->target;
    step = inner_moves_.empty() ? &program_.steps[here.options.front().step] : inner_moves_.front().step;
    begin(*step, run);
    if (inner_moves_.empty()) throw RunTimeError{"a d_step blocks"};
    if (!inner_moves_.front().error.empty()) throw RunTimeError{inner_moves_.front().error};
    if (steps > RepeatDetector::unwatched_rounds) {
      const RepeatDetector::Verdict verdict = repeats_.sample(run.state, point);
      if (verdict == RepeatDetector::Verdict::repeats) throw RunTimeError{"a d_step loops for ever"};
      if (verdict == RepeatDetector::Verdict::too_long) {
        run.flags |= edge_flag::gave_up;
        system_.abandoned->add(step->place);
        return;
      }
    }
    execute(*step, run);
    // Of a long loop, a trace shows what it prints and passes, and each other statement once more.
    const bool is_quiet = (step->kind == Step::Kind::condition || step->kind == Step::Kind::assignment) &&
                          step->fair_labels.empty();
    if (logging_ && steps > fully_logged_steps && is_quiet && !logged.insert(step).second) log_.pop_back();
  }
}

/// A step that fails is left for a transition of its own, so that merging never hides what others could do
/// first.
void Effects::settle(Id point, Run& run) {
  merging_ = true;
  while (program_.points[point].transient) {
    inner_moves_.clear();
    machine_.add_options(program_.points[point], run.pid, inner_moves_);
    if (inner_moves_.size() != 1 || !inner_moves_.front().error.empty()) break;
    const Step& step = *inner_moves_.front().step;
    if (would_fail(step, run.pid)) break;
    begin(step, run);
    execute(step, run);
    point = step.target;
  }
  merging_ = false;
}

bool Effects::would_fail(const Step& step, std::uint32_t pid) {
  try {
    for (const Store& part : step.stores) {
      static_cast<void>(machine_.address(part.target, pid));
      static_cast<void>(machine_.evaluate(part.value, pid));
    }
    return std::ranges::any_of(step.values, [&](const Expr& value) {
      return machine_.evaluate(value, pid) == 0 && step.kind == Step::Kind::assertion;
    });
  } catch (const RunTimeError&) {
    return true;
  }
}

void Effects::store(const Store& what, std::uint32_t pid, Run& run) {
  const std::int32_t value = machine_.evaluate(what.value, pid);
  const std::uint32_t address = machine_.address(what.target, pid);
  if (logging_) note_truncation(value, what.target.scalar, what.target.ref);
  if (program_.variables[what.target.ref].elided) return;
  for (std::uint32_t i = 0; i < what.count; ++i)
    write(address + i * what.target.scalar.bytes(), what.target.scalar, value, run);
}

void Effects::note_truncation(std::int32_t value, Scalar scalar, Id variable) {
  if (scalar.truncate(value) == value || log_.empty() || !log_.back().truncation.empty()) return;
  log_.back().truncation =
      describe_truncation(value, scalar.truncate(value),
                          variable == none ? "its field of the message" : program_.variables[variable].name);
}

void Effects::reset(std::span<const Slot> slots, std::uint32_t pid, Run& run) const {
  for (const Slot& slot : slots)
    std::fill_n(bytes_at(machine_.frame(pid) + program_.variables[slot.variable].offset + slot.offset,
                         slot.size, run),
                slot.size, std::byte{});
}

void Effects::place_frame(const Proctype& proctype, std::uint32_t pid, Run& run) const {
  const Point& start = program_.points[proctype.start];
  write(machine_.frame(pid), system_.layout.code, static_cast<std::int32_t>(start.code), run);
  if (start.is_final) coverage_[proctype.removal] = 1;
}

void Effects::create(Id id, std::span<const std::int32_t> arguments, std::int32_t priority, Run& run) {
  const Proctype& proctype = program_.proctypes[id];
  const std::uint32_t pid = run.processes;
  if (pid == most_processes) {
    std::uint32_t finished = 0;
    for (std::uint32_t other = 0; other < pid; ++other) finished += machine_.point(other).is_final ? 1 : 0;
    throw RunTimeError{fmt::format(
        "more than {} processes{}", most_processes,
        finished == 0 ? "" : fmt::format(" ({} have finished, and wait to be removed)", finished))};
  }
  if (machine_.channels_before(pid) + proctype.channels.size() > most_channels)
    throw RunTimeError{fmt::format("more than {} channels", most_channels)};
  const std::uint32_t frame = machine_.frame(pid);
  run.state.resize(frame + proctype.frame_size);
  machine_.view(run.state.data(), run.processes++);
  machine_.push_frame(proctype);
  place_frame(proctype, pid, run);
  if (program_.has_priorities) write(frame + system_.layout.priority, byte_scalar, priority, run);
  if (program_.has_c()) system_.c.initialise(id, run.state.data() + frame + proctype.c_data_offset);
  for (std::size_t i = 0; i < arguments.size(); ++i)
    store({proctype.parameters[i], constant(arguments[i])}, pid, run);
  for (const Store& initialiser : proctype.initialisers) store(initialiser, pid, run);
  reset(proctype.resets, pid, run);
}

void Effects::spawn(const Spawn& what, Run& run) {
  if (machine_.evaluate(what.condition, run.pid) == 0) return;
  values_.clear();
  for (const Expr& argument : what.arguments) values_.push_back(machine_.evaluate(argument, run.pid));
  create(what.proctype, values_, what.priority, run);
}

void Effects::print(const Step& step, Run& run) {
  machine_.sent_values(step, run.pid, values_);
  if (logging_) log_.back().output = format_output(program_, step, values_);
}

void Effects::run_c(const Step& step, Run& run) {
  system_.c.take_output();
  std::int32_t unused = 0;
  if (system_.c.run(step.c_snippet, run.state.data(), machine_.frame(run.pid), run.pid, &unused) == 0)
    throw RunTimeError{system_.c.why_failed(program_.c_snippets[step.c_snippet])};
  if (logging_) log_.back().output = system_.c.take_output();
}

}  // namespace trawl::promela
