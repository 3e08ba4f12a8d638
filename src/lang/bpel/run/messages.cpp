// Requests and answers, between instances and with the environment.

#include <algorithm>

#include "lang/bpel/run/execution.hpp"

namespace trawl::bpel {

/// Whether a running instance's correlation sets match it, so that it must not create one.
bool Execution::is_for_another_instance(std::uint32_t port, const Value& message) {
  const std::uint32_t process = slot_ / system_.bound;
  for (std::uint32_t slot = process * system_.bound; slot < (process + 1) * system_.bound; ++slot) {
    if (slot == slot_ || all_.instances[slot].status != Instance::Status::running) continue;
    Store other(system_, slot, all_.instances[slot], choices_, effects_);
    for (const auto& [taker, its_port] : system_.port_of)
      if (its_port == port && taker.first == process && at(taker.second).takes_request() &&
          other.correlates(at(taker.second).received, message).value_or(false))
        return true;
  }
  return false;
}

std::vector<Letter>::iterator Execution::first_for(ActivityId id, std::vector<Letter>& queue) {
  const std::uint32_t port = system_.port_of.at({slot_ / system_.bound, id});
  return std::ranges::find_if(queue, [&](const Letter& letter) {
    return is_new_ ? !is_for_another_instance(port, letter.message)
                   : store_.correlates(at(id).received, letter.message).value_or(true);
  });
}

/// The fault that comes of another activity waiting for the same operation, or null (WS-BPEL 2.0, 10.4).
/// Without a message, only one with the same correlation sets counts.
const char* Execution::clash_of(ActivityId id, const Value* message) {
  const auto sets_of = [this](ActivityId taker) {
    std::set<VariableId> sets;
    for (const Correlation& correlation : at(taker).received.correlations) sets.insert(correlation.set);
    return sets;
  };
  const char* fault = nullptr;
  for (const auto& [rival, state] : own_.active) {
    if (rival == id || state.phase != Phase::ready || !at(rival).takes_request() ||
        at(rival).operation != at(id).operation || at(rival).partner_link != at(id).partner_link ||
        at(rival).link_scope != at(id).link_scope)
      continue;
    if (sets_of(rival) == sets_of(id)) return "conflictingReceive";
    if (message != nullptr && store_.correlates(at(rival).received, *message).value_or(true))
      fault = "ambiguousReceive";
  }
  return fault;
}

bool Execution::receive(ActivityId id) {
  const Activity& activity = at(id);
  const std::uint32_t process = slot_ / system_.bound, port = system_.port_of.at({process, id});
  const auto without_message = [&] {
    if (const char* const fault = is_new_ ? nullptr : clash_of(id, nullptr)) throw standard_fault(fault);
    return false;
  };
  Letter letter;
  if (const auto queue = all_.queues.find(port); queue != all_.queues.end()) {
    const auto first = first_for(id, queue->second);
    if (first == queue->second.end()) return without_message();
    // Scripted requests arrive in their order, so a `pick` takes the earliest.
    for (const ActivityId rival : at(activity.parent).children) {
      if (at(activity.parent).kind != Kind::pick || at(rival).kind != Kind::on_message ||
          !first->caller.is_script())
        continue;
      const auto other = all_.queues.find(system_.port_of.at({process, rival}));
      if (other == all_.queues.end()) continue;
      const auto earlier = first_for(rival, other->second);
      if (earlier != other->second.end() && earlier->caller.is_script() &&
          earlier->caller.index < first->caller.index)
        return false;
    }
    letter = std::move(*first);
    queue->second.erase(first);
    if (queue->second.empty()) all_.queues.erase(queue);
  } else {
    if (!system_.ports[port].is_open || system_.is_scripted() || reuses_slot_) return without_message();
    try {
      letter.message = store_.invent(id, activity.received);
    } catch (const Fault&) {
      return false;  // it lacks a property, and so could not have come to this instance
    }
    if (is_new_ && is_for_another_instance(port, letter.message)) return false;
  }
  if (activity.is_spare) return true;
  effects_.transfer = {false, letter.message};
  const char* fault = clash_of(id, &letter.message);
  if (fault == nullptr && activity.is_two_way &&
      !own_.requests.emplace(activity.request_key, letter.caller).second)
    fault = "conflictingRequest";
  if (fault != nullptr) {
    if (activity.is_two_way) answer(letter.caller, standard_fault(fault), {});
    throw standard_fault(fault);
  }
  store_.incoming(id, activity.received, std::move(letter.message));
  return true;
}

/// Nothing for the environment.
std::optional<std::uint32_t> Execution::port_for(ActivityId invoke) {
  const std::pair<std::uint32_t, ActivityId> key{slot_ / system_.bound, invoke};
  const auto port = system_.port_of.find(key);
  if (port == system_.port_of.end()) return {};
  const auto choice = system_.ports_by_address.find(key);
  if (choice == system_.ports_by_address.end()) return port->second;
  const std::string address = store_.address(at(invoke).endpoint);
  if (choice->second.contains(address)) return choice->second.at(address);
  throw xml::Unsupported(
      "several processes offer this operation, and the endpoint names none; choose one with --wire");
}

bool Execution::invoke(ActivityId id) {
  const Activity& activity = at(id);
  // On a link with a role of its own, a message may have brought the partner's address.
  if (activity.endpoint != nothing && !own_.values.contains(activity.endpoint) && !process_.is_sketch &&
      !std::ranges::find(process_.partner_links, activity.endpoint, &PartnerLink::endpoint)->has_own_role)
    throw standard_fault("uninitializedPartnerRole");
  const Value message = store_.outgoing(id, activity.sent);
  if (const std::optional<std::uint32_t> port = port_for(id)) {
    std::vector<Letter>& queue = all_.queues[*port];
    effects_.met_full_queue = queue.size() >= system_.capacity;
    // One that awaits an answer would do nothing else with more room either.
    if (effects_.met_full_queue)
      return activity.is_two_way || system_.is_capacity_enough ? false : leave_out();
    queue.push_back({message, activity.is_two_way ? Caller{slot_, id} : Caller()});
  }
  effects_.transfer = {true, message};
  running(id).phase = activity.is_two_way ? Phase::awaiting : Phase::finished;
  return true;
}

bool Execution::take_answer(ActivityId id) {
  const Activity& activity = at(id);
  const std::pair<std::uint32_t, ActivityId> key{slot_ / system_.bound, id};
  Fault answer = running(id).held;
  VariableId fault_data = nothing;
  if (running(id).phase == Phase::awaiting) {
    if (system_.port_of.contains(key)) return false;
    if (const std::size_t scripted = system_.answers.count(key); scripted > 0) {
      const ScriptedAnswer& chosen =
          std::next(system_.answers.lower_bound(key), static_cast<std::ptrdiff_t>(choices_.choose(scripted)))
              ->second;
      answer = chosen.answer;
      fault_data = chosen.fault_data;
    } else if (const std::size_t way =
                   choices_.choose(system_.partners_fail ? activity.faults.size() + 1 : 1);
               way > 0) {
      answer.name = activity.faults[way - 1].name;
      fault_data = activity.faults[way - 1].variable;
    } else {
      answer.data = store_.invent(id, activity.received);
    }
  }
  if (fault_data != nothing)
    answer = {answer.name, process_.variables[fault_data].type, store_.invent(id, {fault_data})};
  effects_.transfer = {false, answer.data};
  if (!answer.name.local.empty()) throw Fault(answer);
  store_.incoming(id, activity.received, std::move(answer.data));
  finish(id);
  return true;
}

void Execution::reply(ActivityId id) {
  const Activity& activity = at(id);
  Fault given{activity.fault, "", store_.outgoing(id, activity.sent)};
  if (activity.sent.variable != nothing) given.type = process_.type_of(activity.sent);
  const auto request = own_.requests.extract(activity.request_key);
  if (!request) throw standard_fault("missingRequest");
  effects_.transfer = {true, given.data};
  if (!given.name.local.empty()) effects_.detail = "fault " + given.name.local;
  answer(request.mapped(), std::move(given), activity.sent);
}

void Execution::answer(const Caller& caller, Fault answer, const Payload& payload) {
  if (caller.is_script())
    all_.replies[caller.index] = {answer.name, "", {{"", message_text(process_, payload, answer.data)}}};
  else if (caller.slot != nothing)
    all_.instances[caller.slot].active.at(caller.index) = {.phase = Phase::answered,
                                                           .held = std::move(answer)};
}

/// An answer to an `invoke` that was cut short must not reach a later run of it.
void Execution::forget_caller(ActivityId id) {
  const auto forget = [&](Caller& caller) {
    if (caller.slot == slot_ && caller.index == id) caller = {};
  };
  for (auto& [port, queue] : all_.queues)
    for (Letter& letter : queue) forget(letter.caller);
  for (Instance& instance : all_.instances)
    for (auto& [request, caller] : instance.requests) forget(caller);
}

}  // namespace trawl::bpel
