#include "lang/contract/checker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

namespace trawl::contract {
namespace {

class NoClock : public Clock {
 public:
  bool holds(const Condition& condition, const Occasion& occasion) override {
    if (condition.kind != Condition::Kind::count) return true;
    std::int64_t sum = 0;
    for (const Index pattern : occasion.patterns(condition)) sum += occasion.standing.counts[pattern];
    return relates(sum, condition.relation, condition.low);
  }
};

/// The originators and responders that some grant allows for an operation.
std::set<std::pair<Index, Index>> possible_parties(const Contract& contract, Index name) {
  std::set<std::pair<Index, Index>> pairs;
  for (const Index index : contract.names[name].covered_by) {
    const Slot& slot = contract.slots[index];
    for (const Terms& terms : slot.terms)
      for (Index role = 0; role < contract.roles.size(); ++role)
        if (terms.responder == none ? role != slot.role : role == terms.responder)
          pairs.emplace(slot.role, role);
  }
  return pairs;
}

}  // namespace

Index Checker::next_due(const Standing& standing) const {
  Index first = none;
  Time earliest = never;
  for (Index slot = 0; slot < contract_.slots.size(); ++slot)
    if (const Time deadline = deadline_of(contract_, standing, slot); deadline < earliest) {
      earliest = deadline;
      first = slot;
    }
  return first;
}

void Checker::advance(Standing& standing, Time now) {
  for (Index slot = none;
       (slot = next_due(standing)) != none && deadline_of(contract_, standing, slot) < now;)
    take(standing, timeout_of(contract_, standing, slot), deadline_of(contract_, standing, slot));
}

void Checker::deliver(Standing& standing, Happening event, Moment now) {
  complete(contract_, standing, event);

  if (now && event.expiring == none) advance(standing, *now);
  take(standing, event, now);
}

void Checker::take(Standing& standing, const Happening& event, Moment now) {
  RealClock real;
  NoClock timeless;
  process(contract_, standing, event, now.value_or(0), now ? static_cast<Clock&>(real) : timeless, ruling_);
  for (const Index slot : ruling_.granted)
    if (now && deadline_of(contract_, standing, slot) <= *now)
      throw PastDeadline(fmt::format("{} is granted at {} with the deadline {}, which is not in the future",
                                     contract_.slot_text(slot), show_timestamp(*now),
                                     show_timestamp(deadline_of(contract_, standing, slot))));
  listener_(event, now, ruling_, standing);
}

void complete(const Contract& contract, const Standing& standing, Happening& event) {
  if (event.name >= contract.names.size()) {
    event.expiring = none;
    return;
  }
  const auto fits = [&](Index originator, Index responder) {
    return (event.originator == none || event.originator == originator) &&
           (event.responder == none || responder == none || event.responder == responder);
  };
  if (event.outcome == Status::timeout) {
    const Index wanted = std::exchange(event.expiring, none);
    for (const Index slot : contract.names[event.name].covered_by)
      if (contract.slots[slot].name == event.name && (wanted == none || wanted == slot) &&
          deadline_of(contract, standing, slot) != never && fits(contract.slots[slot].role, none)) {
        event = timeout_of(contract, standing, slot);
        return;
      }
    return;
  }
  if (event.originator != none && event.responder != none) return;
  std::optional<Happening> best;
  for (const auto& [originator, responder] : possible_parties(contract, event.name)) {
    if (!fits(originator, responder)) continue;
    const Happening full{event.name, originator, responder, event.outcome};
    const bool covered = std::ranges::any_of(contract.names[event.name].covered_by, [&](Index slot) {
      return covers(contract, standing, slot, full);
    });
    if (covered || !best) best = full;
    if (covered) break;
  }
  event = best.value_or(event);
}

std::string label_of(const Contract& contract, const Happening& event) {
  std::string label = fmt::format("{}_{}", contract.name_text(event.name),
                                  outcome_marks[static_cast<std::size_t>(event.outcome)]);
  if (event.expiring != none) {
    const Slot& slot = contract.slots[event.expiring];
    if (std::ranges::count(contract.slots, event.name, &Slot::name) == 1) return label;
    return fmt::format("{}({}.{})", label, contract.roles[slot.role],
                       set_names[static_cast<std::size_t>(slot.kind)]);
  }
  if (event.name != undeclared &&
      possible_parties(contract, event.name) == std::set{std::pair(event.originator, event.responder)})
    return label;
  return fmt::format("{}({},{})", label, contract.roles[event.originator], contract.roles[event.responder]);
}

std::optional<Happening> read_label(const Contract& contract, std::string_view label) {
  const std::size_t open = label.find('(');
  const auto marked = split_mark(label.substr(0, open));
  if (!marked) return {};
  Happening event{.name = contract.name_named(marked->first), .outcome = marked->second};
  if (open == label.npos) return event;
  const std::size_t middle = label.find_first_of(",.", open);
  if (middle == label.npos || !label.ends_with(')')) return {};
  event.originator = contract.role_named(label.substr(open + 1, middle - open - 1));
  const std::string_view second = label.substr(middle + 1, label.size() - middle - 2);
  if (label[middle] == ',') event.responder = contract.role_named(second);
  if (label[middle] == '.') event.expiring = contract.slot_named(event.originator, second, event.name);
  return event;
}

void append_standing(std::string& out, const Contract& contract, const Standing& standing) {
  // Names are letters, digits and underscores, so none needs an escape.
  if (standing.ending == Ending::running)
    out += R"("result":null,"rop":{)";
  else
    out.append(R"("result":")").append(name_of(standing.ending)).append(R"(","rop":{)");
  constexpr std::array<std::string_view, 3> openings{R"(":{"rights":[)", R"(],"obligs":[)",
                                                     R"(],"prohibs":[)"};
  std::size_t slot = 0;
  for (Index role = 0; role < contract.roles.size(); ++role) {
    out.append(role == 0 ? "\"" : ",\"").append(contract.roles[role]);
    for (std::size_t set = 0; set < openings.size(); ++set) {
      out += openings[set];
      for (; slot < contract.slots.size() && contract.slots[slot].role == role &&
             contract.slots[slot].kind == static_cast<SetKind>(set);
           ++slot)
        if (standing.entries[slot].terms != 0)
          out.append(out.back() == '[' ? "\"" : ",\"")
              .append(contract.names[contract.slots[slot].name].text) += '"';
    }
    out += "]}";
  }
  out += '}';
}

std::string reply_text(const Contract& contract, Compliance verdict, const Standing& standing) {
  std::string text = fmt::format(R"({{"verdict":"{}",)", compliance_names[static_cast<std::size_t>(verdict)]);
  append_standing(text, contract, standing);
  return text += '}';
}

std::string log_line(const Contract& contract, const Happening& event, std::string_view time) {
  std::string text = fmt::format(R"({{"ts":"{}","type":"{}")", time, contract.name_text(event.name));
  if (event.originator != none)
    text += fmt::format(R"(,"originator":"{}")", contract.roles[event.originator]);
  if (event.responder != none) text += fmt::format(R"(,"responder":"{}")", contract.roles[event.responder]);
  return text + fmt::format(R"(,"status":"{}"}})", outcome_names[static_cast<std::size_t>(event.outcome)]);
}

}  // namespace trawl::contract
