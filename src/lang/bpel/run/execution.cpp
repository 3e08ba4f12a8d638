#include "lang/bpel/run/execution.hpp"

#include <algorithm>

namespace trawl::bpel {

void Execution::begin() {
  reuses_slot_ = own_.status == Instance::Status::ended;
  is_new_ = true;
  awaits_first_message_ = !system_.starters[slot_ / system_.bound].empty();
  own_ = {Instance::Status::running};
  start(0);
  settle();
}

bool Execution::step(ActivityId id) {
  // A new instance can fail before it comes to its first activity.
  if (!own_.active.contains(id)) return effects_.uncaught.has_value();
  awaits_first_message_ = false;
  try {
    if (!perform(id)) return false;
  } catch (const Fault& fault) {
    raise(id, fault);
  }
  settle();
  return true;
}

bool Execution::perform(ActivityId id) {
  const Activity& activity = at(id);
  if (const Phase phase = running(id).phase; phase == Phase::entering || phase == Phase::leaving) {
    effects_.runs_activity = false;
    effects_.detail = phase == Phase::entering ? "begins" : "sets its links";
    phase == Phase::entering ? enter(id) : set_links_and_leave(id);
    return true;
  }
  switch (activity.kind) {
    case Kind::invoke:
      return running(id).phase == Phase::ready ? invoke(id) : take_answer(id);
    case Kind::receive:
      if (!receive(id)) return false;
      break;
    case Kind::on_message:
    case Kind::on_alarm:
      return take_branch(id);
    case Kind::wait:
      pass_time(id);
      break;
    case Kind::validate:
      store_.validate(activity.validated, true);
      break;
    case Kind::scope:
      if (is_locked_out(id, id)) return false;
      open_scope(id);
      return true;
    case Kind::for_each:
      return step_for_each(id);
    case Kind::reply:
      reply(id);
      break;
    case Kind::assign:
      store_.assign(id, activity.copies, activity.validated);
      break;
    case Kind::raise:
      if (activity.sent.variable == nothing) throw Fault{activity.fault};
      throw Fault{activity.fault, process_.variables[activity.sent.variable].type,
                  store_.whole(activity.sent.variable)};
    case Kind::rethrow:
      throw Fault(running(activity.owner).held);
    case Kind::compensate: {
      std::vector<Installed> chosen;
      std::erase_if(running(activity.owner).installed, [&](const Installed& one) {
        const bool is_meant = activity.target.empty() || at(one.scope).name == activity.target;
        if (is_meant) chosen.push_back(one);
        return is_meant;
      });
      compensate(id, std::move(chosen));
      return true;
    }
    case Kind::exit:
      end(id, {});
      return true;
    case Kind::choice:
    case Kind::loop:
    case Kind::repeat:
      test(id);
      return true;
    default:
      break;
  }
  finish(id);
  return true;
}

/// Of a `pick`, or of an event handler.
bool Execution::take_branch(ActivityId id) {
  const Activity& branch = at(id);
  if (branch.kind == Kind::on_message && !receive(id)) return false;
  if (branch.is_spare) return system_.holds_back(slot_, branch.first_lane) ? false : leave_out();
  if (branch.kind == Kind::on_alarm) pass_time(id);
  const std::int64_t period = store_.period(branch.timer);
  if (branch.first_lane == nothing) {
    for (const ActivityId other : at(branch.parent).children) {
      own_.active.erase(other);
      if (other != id) skip(other);
    }
  }
  own_.active[id] = {Phase::inside};
  start(id + 1);
  if (branch.repeats) listen(branch.first_lane, {.phase = Phase::ready, .next = period});
  return true;
}

/// Only a script measures time. All timers come as much nearer as this one had left.
void Execution::pass_time(ActivityId timer) {
  const std::int64_t elapsed = running(timer).next;
  for (std::uint32_t slot = 0; elapsed > 0 && slot < all_.instances.size(); ++slot) {
    for (auto& [id, state] : all_.instances[slot].active) {
      if (state.phase == Phase::ready && system_.process_in(slot).activities[id].is_timer())
        state.next -= elapsed;
      if (id == 0 && system_.has_deadlines) state.last = std::min(state.last + elapsed, INT64_MAX / 2);
    }
  }
}

void Execution::descend(ActivityId id, ActivityId child) {
  own_.active[id].phase = Phase::inside;
  start(child);
}

void Execution::test(ActivityId id) {
  const Activity& activity = at(id);
  Running& state = running(id);
  const bool holds = store_.holds(activity.conditions[state.operand]);
  effects_.detail = holds ? "true" : "false";
  if (activity.kind != Kind::choice)
    return holds == (activity.kind == Kind::loop) ? descend(id, id + 1) : finish(id);
  if (!holds && ++state.operand < activity.conditions.size()) return;
  const std::size_t chosen = std::exchange(state.operand, 0);
  for (std::size_t index = 0; index < activity.children.size(); ++index)
    if (index != chosen) skip(activity.children[index]);
  return chosen < activity.children.size() ? descend(id, activity.children[chosen]) : finish(id);
}

bool Execution::is_due(ActivityId id, const Running& state) const {
  const auto has_status = [this](LinkId link) {
    return own_.links.contains(link) && !has_begun(process_.links[link].isolated_source);
  };
  switch (state.phase) {
    case Phase::joining:
      return at(id).first_lane != nothing ? !awaits_first_message_
                                          : std::ranges::all_of(at(id).incoming, has_status);
    case Phase::choosing:
      return state.installed.empty() || !is_locked_out(state.installed.back().scope, id);
    case Phase::finished:
    case Phase::cutting_short:
    case Phase::closing:
    case Phase::stopping:
    case Phase::failing:
      return is_empty_within(id);
    default:
      return false;
  }
}

void Execution::settle() {
  for (;;) {
    const auto due =
        std::ranges::find_if(own_.active, [this](const auto& one) { return is_due(one.first, one.second); });
    if (due == own_.active.end()) return;
    const ActivityId id = due->first;
    try {
      advance(id);
    } catch (const Fault& fault) {
      raise(id, fault);
    }
  }
}

void Execution::advance(ActivityId id) {
  const Activity& activity = at(id);
  const Phase phase = running(id).phase;
  if (phase == Phase::choosing) return compensate_next(id);
  if (phase == Phase::cutting_short) return handle(id);
  if (phase == Phase::closing) return activity.kind == Kind::scope ? complete_scope(id) : finish(id);
  if (phase == Phase::stopping) return run_termination_handler(id);
  if (phase == Phase::failing) return pass_fault_on(id);
  if (phase == Phase::finished) {
    if (!activity.races_on_exit) return set_links_and_leave(id);
    running(id).phase = Phase::leaving;
    return;
  }
  if (activity.join.is_given()
          ? store_.holds(activity.join)
          : activity.incoming.empty() ||
                std::ranges::any_of(activity.incoming, [this](LinkId link) { return own_.links.at(link); })) {
    if (!activity.races_on_entry || awaits_first_message_) return enter(id);
    running(id).phase = Phase::entering;
    return;
  }
  if (!activity.suppresses_join_failure) throw standard_fault("joinFailure");
  skip(id);
  leave(id);
}

void Execution::enter(ActivityId id) {
  const Activity& activity = at(id);
  switch (activity.kind) {
    case Kind::scope:
      // Which of two isolated scopes goes first is a choice, and so a step.
      if (activity.rivals.empty() || awaits_first_message_) return open_scope(id);
      running(id).phase = Phase::ready;
      return;
    case Kind::sequence:
    case Kind::repeat:
      return activity.children.empty() ? finish(id) : descend(id, id + 1);
    case Kind::flow:
    case Kind::pick:
      forget_links(id);
      finish(id);
      for (const ActivityId child : activity.children) descend(id, child);
      return;
    default:
      own_.active[id] = {.phase = Phase::ready, .next = store_.delay(activity.timer)};
  }
}

void Execution::set_links_and_leave(ActivityId id) {
  for (const LinkId link : at(id).outgoing) {
    const Expression& condition = process_.links[link].condition;
    const bool status = !condition.is_given() || store_.holds(condition);
    own_.links[link] = status;
  }
  leave(id);
}

void Execution::leave(ActivityId id) {
  const bool has_succeeded = own_.active.extract(id).mapped().operand != Running::after_fault;
  const ActivityId above = at(id).parent;
  if (above == nothing) return end(id, {});
  const Activity& parent = at(above);
  switch (parent.kind) {
    case Kind::scope:
      return after_child_of_scope(above);
    case Kind::loop:
    case Kind::repeat:
      running(above).phase = Phase::ready;
      return;
    case Kind::for_each:
      return after_branch(above, has_succeeded);
    case Kind::on_message:
    case Kind::on_alarm:
      if (parent.first_lane == nothing) return finish(above);
      own_.active.erase(above);
      if (std::optional<Running> waiting = stop_listening(parent.first_lane))
        listen(parent.first_lane, std::move(*waiting));
      return;
    case Kind::sequence:
      return at(id).end < parent.end ? start(at(id).end) : finish(above);
    case Kind::flow:
      if (!is_empty_within(above)) return;
      forget_links(above);
      [[fallthrough]];
    default:
      finish(above);
  }
}

void Execution::forget_links(ActivityId flow) {
  std::erase_if(own_.links, [&](const auto& link) { return process_.links[link.first].flow == flow; });
}

/// The links that leave it become false, and those within it are forgotten.
void Execution::skip(ActivityId id) {
  for (ActivityId inner = id; inner < at(id).end; ++inner) {
    for (const LinkId link : at(inner).outgoing) {
      if (process_.links[link].flow < id)
        own_.links.try_emplace(link, false);
      else
        own_.links.erase(link);
    }
  }
}

}  // namespace trawl::bpel
