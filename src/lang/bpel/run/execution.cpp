#include "lang/bpel/run/execution.hpp"

#include <algorithm>

namespace trawl::bpel {

void Execution::begin() {
  reuses_slot_ = own_.status == Instance::Status::ended;
  is_new_ = true;
  own_ = {Instance::Status::running};
  start(0);
  settle();
}

bool Execution::step(ActivityId id) {
  // A new instance can fail before it comes to its first activity.
  if (!own_.active.contains(id)) return effects_.uncaught.has_value();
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
  switch (activity.kind) {
    case Kind::invoke:
      return running(id).phase == Phase::ready ? invoke(id) : take_answer(id);
    case Kind::receive:
    case Kind::on_message:
      if (!receive(id)) return false;
      if (activity.kind == Kind::receive) break;
      [[fallthrough]];
    case Kind::on_alarm:
      for (const ActivityId branch : at(activity.parent).children) {
        own_.active.erase(branch);
        if (branch != id) skip(branch);
      }
      descend(id, id + 1);
      return true;
    case Kind::reply:
      reply(id);
      break;
    case Kind::assign:
      store_.assign(id, activity.copies);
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
    case Kind::for_each:
      test(id);
      return true;
    default:
      break;
  }
  finish(id);
  return true;
}

void Execution::descend(ActivityId id, ActivityId child) {
  own_.active[id].phase = Phase::inside;
  start(child);
}

void Execution::test(ActivityId id) {
  const Activity& activity = at(id);
  Running& state = running(id);
  if (activity.kind == Kind::for_each) {
    if (state.operand == 0)
      state = {Phase::ready, 1, store_.count(activity.conditions[0]), store_.count(activity.conditions[1])};
    if (state.next > state.last) return finish(id);
    own_.values[activity.counter] = {{"", xml::wrapped(root_name({}), std::to_string(state.next++))}};
    return descend(id, id + 1);
  }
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
  return state.phase == Phase::finished || state.phase == Phase::choosing ||
         (state.phase == Phase::joining &&
          std::ranges::all_of(at(id).incoming, [this](LinkId link) { return own_.links.contains(link); }));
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
  if (phase == Phase::finished) {
    for (const LinkId link : activity.outgoing) {
      const Expression& condition = process_.links[link].condition;
      const bool status = !condition.is_given() || store_.holds(condition);
      own_.links[link] = status;
    }
    return leave(id);
  }
  if (activity.join.is_given()
          ? store_.holds(activity.join)
          : activity.incoming.empty() ||
                std::ranges::any_of(activity.incoming, [this](LinkId link) { return own_.links.at(link); }))
    return enter(id);
  if (!activity.suppresses_join_failure) throw standard_fault("joinFailure");
  skip(id);
  leave(id);
}

void Execution::enter(ActivityId id) {
  const Activity& activity = at(id);
  switch (activity.kind) {
    case Kind::scope:
      store_.assign(id, activity.copies);
      [[fallthrough]];
    case Kind::sequence:
    case Kind::repeat:
      return activity.children.empty() ? finish(id) : descend(id, id + 1);
    case Kind::flow:
    case Kind::pick:
      finish(id);
      for (const ActivityId child : activity.children) descend(id, child);
      return;
    default:
      store_.check(activity.timer);
      running(id).phase = Phase::ready;
  }
}

void Execution::leave(ActivityId id) {
  own_.active.erase(id);
  const ActivityId above = at(id).parent;
  if (above == nothing) return end(id, {});
  const Activity& parent = at(above);
  switch (parent.kind) {
    case Kind::scope:
      return after_child_of_scope(above);
    case Kind::loop:
    case Kind::repeat:
    case Kind::for_each:
      running(above).phase = Phase::ready;
      return;
    case Kind::sequence:
      return at(id).end < parent.end ? start(at(id).end) : finish(above);
    case Kind::flow:
      if (own_.active.upper_bound(above) != own_.active.lower_bound(parent.end)) return;
      std::erase_if(own_.links, [&](const auto& link) { return process_.links[link.first].flow == above; });
      [[fallthrough]];
    default:
      finish(above);
  }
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
