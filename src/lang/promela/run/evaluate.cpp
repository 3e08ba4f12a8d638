#include <fmt/core.h>

#include "lang/promela/run/inside.hpp"
#include "lang/promela/run/machine.hpp"

namespace trawl::promela {

void check_arity(const Queue& queue, std::size_t fields) {
  if (fields != queue.type->fields.size())
    throw RunTimeError{fmt::format("the messages of {} have {} field(s), not {}", queue.channel->name,
                                   queue.type->fields.size(), fields)};
}

void Machine::open(StateView state) {
  if (const Inside inside = inside_of(system_.layout, state.data())) state = state.first(inside.outer_size);
  view(state.data(), 0);
  frames_[0] = system_.layout.globals_size;
  frames_[claim_pid] = system_.layout.claim_frame;
  frames_[trace_pid] = system_.layout.trace_frame;
  channels_before_[0] = static_cast<std::uint32_t>(program_.channels.size());
  timeout = false;
  while (frames_[processes_] < state.size()) push_frame(proctype(processes_));
}

void Machine::push_frame(const Proctype& proctype) noexcept {
  frames_[processes_ + 1] = frames_[processes_] + proctype.frame_size;
  channels_before_[processes_ + 1] =
      channels_before_[processes_] + static_cast<std::uint32_t>(proctype.channels.size());
  ++processes_;
}

std::uint32_t Machine::address(const Expr& load, std::uint32_t pid) {
  const Var& var = program_.variables[load.ref];
  const std::int32_t further = load.operands.empty() ? 0 : evaluate(load.operands[0], pid);
  return (var.owner == none ? 0 : frames_[pid]) + var.offset +
         static_cast<std::uint32_t>(load.value + further);
}

std::int32_t Machine::evaluate(const Expr& expr, std::uint32_t pid) {
  const auto operand = [&](std::size_t index) { return evaluate(expr.operands[index], pid); };
  switch (expr.op) {
    case Op::constant:
      return expr.value;
    case Op::load:
      return read(address(expr, pid), expr.scalar);
    case Op::negate:
    case Op::logical_not:
    case Op::complement:
      return compute(expr.op, operand(0), 0);
    case Op::logical_and:
      return operand(0) != 0 && operand(1) != 0;
    case Op::logical_or:
      return operand(0) != 0 || operand(1) != 0;
    case Op::choose:
      return operand(operand(0) != 0 ? 1 : 2);
    case Op::pid:
      return static_cast<std::int32_t>(pid);
    default:
      break;
  }
  if (!is_strict_binary(expr.op)) return evaluate_rare(expr, pid);
  const std::int32_t left = operand(0);
  const std::int32_t right = operand(1);
  if (right == 0 && (expr.op == Op::divide || expr.op == Op::remainder))
    throw RunTimeError{"division by zero"};
  return compute(expr.op, left, right);
}

std::int32_t Machine::evaluate_rare(const Expr& expr, std::uint32_t pid) {
  const std::int32_t first =
      expr.operands.empty() || expr.op == Op::poll ? 0 : evaluate(expr.operands[0], pid);
  const auto other = static_cast<std::uint32_t>(first);
  switch (expr.op) {
    case Op::index:
      if (first >= 0 && first < expr.value) return first;
      throw RunTimeError{fmt::format("the index {} is outside 0..{} in '{}'", first, expr.value - 1,
                                     program_.variables[expr.ref].name)};
    case Op::process_count:
      return static_cast<std::int32_t>(processes_);
    case Op::timeout:
      return timeout;
    case Op::last:
      return read(system_.layout.last, byte_scalar);
    case Op::passed_accept:
      return read(system_.layout.passed_accept, byte_scalar);
    case Op::own_channel:
      return static_cast<std::int32_t>(channels_before_[pid]) + expr.value + 1;
    case Op::length:
      return static_cast<std::int32_t>(length(queue(first)));
    case Op::full: {
      const Queue asked = queue(first);
      return asked.type->capacity != 0 && length(asked) == asked.type->capacity;
    }
    case Op::poll:
      return poll(expr, pid);
    case Op::enabled:
      return enabled(first, pid);
    case Op::pc_value:
      return is_process(first) ? static_cast<std::int32_t>(point_id(other)) + 1 : 0;
    case Op::priority:
      return is_process(first) ? read(frames_[other] + system_.layout.priority, byte_scalar) : 0;
    case Op::first_process:
      for (std::uint32_t candidate = 0; candidate < processes_; ++candidate)
        if (proctype_id(candidate) == expr.ref) return static_cast<std::int32_t>(candidate);
      return -1;
    case Op::at_label:
      return is_process(first) && point_id(other) == program_.labels[expr.ref];
    case Op::remote_load: {
      const Var& var = program_.variables[expr.ref];
      const std::int32_t further = expr.operands.size() > 1 ? evaluate(expr.operands[1], pid) : 0;
      if (!is_process(first) || proctype_id(other) != var.owner) return 0;
      return read(frames_[other] + var.offset + expr.value + further, expr.scalar);
    }
    case Op::any_marked:
      return any_marked(expr.value);
    case Op::all_may_stop:
      return all_may_stop();
    default: {
      // An expression copies nothing back, so the state stays as it is.
      std::int32_t value = 0;
      if (system_.c.run(expr.ref, const_cast<std::byte*>(state_), frames_[pid], pid, &value) != 0)
        return value;
      throw RunTimeError{system_.c.why_failed(program_.c_snippets[expr.ref])};
    }
  }
}

bool Machine::any_marked(std::int32_t marks) const noexcept {
  if (const Inside inside = inside_of(system_.layout, state_)) return (inside.marks & marks) != 0;
  for (std::uint32_t pid = 0; pid < processes_; ++pid)
    if ((point(pid).marks & marks) != 0) return true;
  return program_.trace != none && (point(trace_pid).marks & marks) != 0;
}

bool Machine::all_may_stop() const noexcept {
  if (inside_of(system_.layout, state_)) return false;
  for (std::uint32_t pid = 0; pid < processes_; ++pid)
    if (!point(pid).may_stop()) return false;
  // As in SPIN, an unfinished trace block counts only while some process is left.
  return program_.trace == none || processes_ == 0 || point(trace_pid).may_stop();
}

Queue Machine::queue(std::int32_t number) const {
  if (number == 0) throw RunTimeError{"this channel variable was never given a channel"};
  const auto index = static_cast<std::uint32_t>(number - 1);
  if (index >= channels_before_[processes_])
    throw RunTimeError{fmt::format("channel {} does not exist, or ended with its process", number)};
  if (index < channels_before_[0]) {
    const Channel& channel = program_.channels[index];
    return {number, &channel, &program_.channel_types[channel.type], channel.offset};
  }
  std::uint32_t owner = 0;
  while (channels_before_[owner + 1] <= index) ++owner;
  const Channel& channel = proctype(owner).channels[index - channels_before_[owner]];
  return {number, &channel, &program_.channel_types[channel.type], frames_[owner] + channel.offset};
}

std::uint32_t Machine::length(const Queue& queue) const noexcept {
  if (queue.type->capacity == 0) return 0;
  return static_cast<std::uint32_t>(read(queue.offset, queue.type->length_scalar()));
}

std::int32_t Machine::field(const Queue& queue, std::uint32_t slot, std::size_t index) const noexcept {
  return read(queue.message_offset(slot) + queue.type->offsets[index], queue.type->fields[index]);
}

std::int32_t Machine::poll(const Expr& expr, std::uint32_t pid) {
  const Queue polled = queue(evaluate(expr.operands[0], pid));
  if (polled.type->capacity == 0) throw RunTimeError{"a rendezvous channel cannot be polled"};
  const std::span<const Expr> pattern = std::span(expr.operands).subspan(1);
  const std::uint32_t slots = expr.value != 0 ? length(polled) : std::min(length(polled), 1U);
  if (slots != 0 && pattern.size() > polled.type->fields.size()) check_arity(polled, pattern.size());
  for (std::uint32_t slot = 0; slot < slots; ++slot) {
    std::size_t i = 0;
    while (i < pattern.size() &&
           (pattern[i].op == Op::any || evaluate(pattern[i], pid) == field(polled, slot, i)))
      ++i;
    if (i == pattern.size()) return 1;
  }
  return 0;
}

}  // namespace trawl::promela
