// The part of Effects that passes messages.
#include <fmt/core.h>

#include <algorithm>

#include "lang/promela/run/effects.hpp"

namespace trawl::promela {

void Effects::send(const Step& step, Run& run) {
  const Queue queue = machine_.queue(machine_.evaluate(step.channel, run.pid));
  const ChannelType& type = *queue.type;
  machine_.sent_values(step, run.pid, values_);
  const std::uint32_t length = machine_.length(queue);
  // A sorted send compares its values before they are truncated.
  const auto goes_before = [&](std::uint32_t slot) {
    for (std::size_t i = 0; i < values_.size(); ++i)
      if (const std::int32_t held = machine_.field(queue, slot, i); held != values_[i])
        return values_[i] < held;
    return false;
  };
  std::uint32_t slot = step.out_of_order ? 0 : length;
  while (slot < length && !goes_before(slot)) ++slot;

  std::byte* const message =
      bytes_at(queue.message_offset(slot), (length + 1 - slot) * type.message_size, run);
  std::memmove(message + type.message_size, message, std::size_t{length - slot} * type.message_size);
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (logging_) note_truncation(values_[i], type.fields[i], none);
    values_[i] = type.fields[i].truncate(values_[i]);
    write_scalar(message + type.offsets[i], type.fields[i], values_[i]);
  }
  write(queue.offset, type.length_scalar(), static_cast<std::int32_t>(length + 1), run);
  announce(queue, Step::Kind::send, run);
}

void Effects::receive(const Step& step, Run& run) {
  const Queue queue = machine_.queue(machine_.evaluate(step.channel, run.pid));
  const ChannelType& type = *queue.type;
  const std::uint32_t slot = machine_.matching_slot(queue, step, run.pid);
  values_.clear();
  for (std::size_t i = 0; i < type.fields.size(); ++i) values_.push_back(machine_.field(queue, slot, i));
  if (!step.keeps_message) remove_message(queue, slot, run);
  deliver(step, queue, run);
}

void Effects::remove_message(const Queue& queue, std::uint32_t slot, Run& run) const {
  const ChannelType& type = *queue.type;
  const std::uint32_t left = machine_.length(queue) - 1;
  std::byte* const message = bytes_at(queue.message_offset(slot), (left + 1 - slot) * type.message_size, run);
  std::memmove(message, message + type.message_size, std::size_t{left - slot} * type.message_size);
  std::fill_n(message + std::size_t{left - slot} * type.message_size, type.message_size, std::byte{});
  write(queue.offset, type.length_scalar(), static_cast<std::int32_t>(left), run);
}

void Effects::deliver(const Step& receive, const Queue& queue, Run& run) {
  if (!receive.keeps_message) announce(queue, Step::Kind::receive, run);
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const ReceiveField& field = receive.pattern[i];
    if (field.kind != ReceiveField::Kind::store) continue;
    const std::uint32_t address = machine_.address(field.expr, run.pid);
    if (logging_) note_truncation(values_[i], field.expr.scalar, field.expr.ref);
    if (!program_.variables[field.expr.ref].elided) write(address, field.expr.scalar, values_[i], run);
  }
}

void Effects::announce(const Queue& queue, Step::Kind kind, Run& run) {
  if (logging_) {
    log_.back().queue = queue;
    log_.back().message = values_;
  }
  if (program_.trace != none) follow_trace(queue, kind, run);
}

void Effects::follow_trace(const Queue& queue, Step::Kind kind, Run& run) {
  const Proctype& block = program_.proctypes[program_.trace];
  const auto mentions = [&](const Step& step) {
    return step.kind == kind && machine_.evaluate(step.channel, trace_pid) == queue.number;
  };
  // A proctype's steps are adjacent, and its removal is the last.
  Id candidate = block.removal;
  while (candidate != none && program_.steps[candidate].proctype == program_.trace &&
         !mentions(program_.steps[candidate]))
    --candidate;
  if (candidate == none || program_.steps[candidate].proctype != program_.trace) return;

  const Step* taken = nullptr;
  for (const Option& option : machine_.point(trace_pid).options) {
    const Step& step = program_.steps[option.step];
    const bool fits = step.uses_channel()
                          ? mentions(step) && machine_.matches(step.pattern, values_, trace_pid)
                          : step.kind != Step::Kind::removal && !(step.is_else && taken != nullptr) &&
                                machine_.evaluate(step.guard, trace_pid) != 0;
    if (fits && std::exchange(taken, &step) != nullptr)
      throw RunTimeError{fmt::format("two options of the {} block match the event", block.name)};
  }
  if (taken == nullptr && block.kind == Proctype::Kind::trace)
    throw RunTimeError{"the trace block does not allow the event"};
  if (taken == nullptr) {
    // A notrace block that has met a mismatch waits at its end, and watches no more.
    write(machine_.frame(trace_pid), system_.layout.code,
          static_cast<std::int32_t>(program_.points[block.end].code), run);
    return;
  }
  const std::uint32_t mover = std::exchange(run.pid, trace_pid);
  arrive(*taken, run);
  run.pid = mover;
  if (block.kind == Proctype::Kind::notrace && machine_.point(trace_pid).is_final)
    throw RunTimeError{"the sequence of the notrace block is completed by the event"};
}

}  // namespace trawl::promela
