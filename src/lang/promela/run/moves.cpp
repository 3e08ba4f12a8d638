#include <algorithm>

#include "lang/promela/run/machine.hpp"

namespace trawl::promela {
namespace {

/// Calls `try_option(step)` on each option that no executable one outranks. It returns whether that one is.
template <class Try>
std::size_t try_in_rank(const Program& program, const Point& point, OptionRange options,
                        const Try& try_option) {
  std::size_t executable = 0;
  std::uint32_t first = none;
  std::uint32_t after_last = 0;
  for (std::uint32_t i = options.begin; i < std::min<std::size_t>(options.end, point.options.size()); ++i) {
    const Option& option = point.options[i];
    if (first < option.outranked_by || after_last > option.group_start ||
        !try_option(program.steps[option.step]))
      continue;
    first = std::min(first, i);
    after_last = i + 1;
    ++executable;
  }
  return executable;
}

}  // namespace

bool Machine::matches(std::span<const ReceiveField> pattern, std::span<const std::int32_t> message,
                      std::uint32_t pid) {
  for (std::size_t i = 0; i < std::min(pattern.size(), message.size()); ++i)
    if (pattern[i].kind == ReceiveField::Kind::match && evaluate(pattern[i].expr, pid) != message[i])
      return false;
  return true;
}

std::uint32_t Machine::matching_slot(const Queue& queue, const Step& receive, std::uint32_t pid) {
  const std::vector<ReceiveField>& pattern = receive.pattern;
  const std::uint32_t slots = receive.out_of_order ? length(queue) : std::min(length(queue), 1U);
  if (slots != 0) check_arity(queue, pattern.size());
  for (std::uint32_t slot = 0; slot < slots; ++slot) {
    std::size_t i = 0;
    while (i < pattern.size() && (pattern[i].kind != ReceiveField::Kind::match ||
                                  evaluate(pattern[i].expr, pid) == field(queue, slot, i)))
      ++i;
    if (i == pattern.size()) return slot;
  }
  return none;
}

void Machine::sent_values(const Step& send, std::uint32_t pid, std::vector<std::int32_t>& values) {
  values.clear();
  for (const Expr& value : send.values) values.push_back(evaluate(value, pid));
}

void Machine::add_moves(std::uint32_t pid, std::vector<Move>& moves, OptionRange options) {
  const Point& here = point(pid);
  const Proctype& owner = program_.proctypes[here.proctype];
  const auto fail = [&](std::string message) {
    moves.push_back({.step = &program_.steps[here.options.front().step], .error = std::move(message)});
  };
  try {
    if (evaluate(owner.provided, pid) == 0) return;
  } catch (RunTimeError& error) {
    return fail(error.message + " in the provided clause");
  }
  if (program_.has_priorities && pid < processes_ && outranked(pid)) return;
  const std::size_t before = moves.size();
  add_options(here, pid, moves, options);
  if (owner.deterministic && moves.size() > before && moves[before].step != moves.back().step) {
    moves.resize(before);
    fail("a D_proctype has two executable options");
  }
}

void Machine::add_options(const Point& from, std::uint32_t pid, std::vector<Move>& moves,
                          OptionRange options) {
  try_in_rank(program_, from, options, [&](const Step& step) {
    const std::size_t before = moves.size();
    try {
      add_step(step, pid, moves);
    } catch (RunTimeError& error) {
      moves.push_back({.step = &step, .error = std::move(error.message)});
    }
    return moves.size() > before;
  });
}

void Machine::add_step(const Step& step, std::uint32_t pid, std::vector<Move>& moves) {
  bool executable = false;
  if (step.kind == Step::Kind::removal) {
    executable = pid + 1 == processes_;
  } else if (!step.uses_channel()) {
    executable = evaluate(step.guard, pid) != 0;
  } else if (const Queue used = queue(evaluate(step.channel, pid)); used.type->capacity == 0) {
    if (step.keeps_message) throw RunTimeError{"a rendezvous channel cannot be polled"};
    if (step.kind == Step::Kind::send) add_handshakes(step, used, pid, moves);
  } else if (step.kind == Step::Kind::receive) {
    executable = matching_slot(used, step, pid) != none;
  } else if (length(used) < used.type->capacity) {
    check_arity(used, step.values.size());
    executable = true;
  }
  if (executable) moves.push_back({&step});
}

/// An error here is the receiver's own, and shows when its options are tried.
bool Machine::listens(const Step& receive, const Queue& queue, std::uint32_t pid) {
  try {
    return receive.kind == Step::Kind::receive && !receive.keeps_message &&
           evaluate(receive.channel, pid) == queue.number && evaluate(proctype(pid).provided, pid) != 0;
  } catch (const RunTimeError&) {
    return false;
  }
}

void Machine::add_handshakes(const Step& send, const Queue& queue, std::uint32_t pid,
                             std::vector<Move>& moves) {
  if (send.in_d_step) throw RunTimeError{"a d_step cannot send on a rendezvous channel"};
  check_arity(queue, send.values.size());
  sent_values(send, pid, offered_);
  for (std::size_t i = 0; i < offered_.size(); ++i) offered_[i] = queue.type->fields[i].truncate(offered_[i]);

  for (std::uint32_t partner = 0; partner < processes_; ++partner) {
    if (partner == pid || !system_.heard_channels[proctype_id(partner)][queue.number]) continue;
    try_in_rank(program_, point(partner), {}, [&](const Step& receive) {
      if (!listens(receive, queue, partner)) return false;
      Move move{&send, &receive, partner};
      try {
        check_arity(queue, receive.pattern.size());
        if (!matches(receive.pattern, offered_, partner)) return false;
      } catch (RunTimeError& error) {
        move.error = std::move(error.message);
      }
      moves.push_back(std::move(move));
      return true;
    });
  }
}

bool Machine::can_move(std::uint32_t pid) {
  try {
    if (evaluate(proctype(pid).provided, pid) == 0) return false;
  } catch (const RunTimeError&) {
    return true;
  }
  std::vector<Move> moves;
  add_options(point(pid), pid, moves);
  return !moves.empty();
}

bool Machine::enabled(std::int32_t other, std::uint32_t asker) {
  if (!is_process(other)) return false;
  if (static_cast<std::uint32_t>(other) == asker)
    throw RunTimeError{"a process asks whether it is itself enabled"};
  if (enabled_depth_ > processes_)
    throw RunTimeError{"processes ask in a circle whether the next is enabled"};
  ++enabled_depth_;
  const bool moves = can_move(static_cast<std::uint32_t>(other));
  --enabled_depth_;
  return moves;
}

bool Machine::outranked(std::uint32_t pid) {
  const auto priority = [&](std::uint32_t process) {
    return read(frames_[process] + system_.layout.priority, byte_scalar);
  };
  for (std::uint32_t other = 0; other < processes_; ++other)
    if (priority(other) > priority(pid) && can_move(other)) return true;
  return false;
}

}  // namespace trawl::promela
