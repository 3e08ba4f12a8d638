#include "lang/contract/rules.hpp"

#include <algorithm>

#include "lang/contract/times.hpp"

namespace trawl::contract {
namespace {

bool in_set(const Slot& slot, Index role, SetKind set) { return slot.role == role && slot.kind == set; }

bool evaluate(const Condition& condition, const Occasion& occasion, Clock& clock) {
  using Kind = Condition::Kind;
  const Contract& contract = occasion.contract;
  const auto operand_holds = [&](const Condition& operand) { return evaluate(operand, occasion, clock); };
  switch (condition.kind) {
    case Kind::all:
      return std::ranges::all_of(condition.operands, operand_holds);
    case Kind::any:
      return std::ranges::any_of(condition.operands, operand_holds);
    case Kind::negation:
      return !operand_holds(condition.operands.front());
    case Kind::held:
      return std::ranges::any_of(contract.names[condition.subject].covered_by, [&](Index slot) {
        return occasion.standing.entries[slot].terms != 0 &&
               in_set(contract.slots[slot], condition.role, condition.set);
      });
    case Kind::name:
      return occasion.event.name == condition.subject;
    case Kind::originator:
      return occasion.event.originator == condition.subject;
    case Kind::responder:
      return occasion.event.responder == condition.subject;
    case Kind::outcome:
      return (only(occasion.event.outcome) & condition.subject) != 0;
    case Kind::count:
      if (!contract.has_window(condition)) {
        std::int64_t sum = 0;
        for (const Index pattern : occasion.patterns(condition)) sum += occasion.standing.counts[pattern];
        return relates(sum, condition.relation, condition.low);
      }
      [[fallthrough]];
    default:
      return clock.holds(condition, occasion);
  }
}

/// One event's way through the rules.
class Processing {
 public:
  Processing(const Contract& contract, Standing& standing, const Happening& event, Time now, Clock& clock,
             Ruling& ruling)
      : contract_(contract),
        standing_(standing),
        event_(event),
        clock_(clock),
        ruling_(ruling),
        occasion_{contract, standing, event, now, now} {}

  void run(std::optional<std::span<const Index>> instead) {
    const bool is_action = event_.name != init_name && event_.expiring == none;
    if (event_.name == undeclared || event_.originator == undeclared || event_.responder == undeclared ||
        (event_.outcome != Status::timeout && is_action && !contract_.names[event_.name].members.empty()))
      return reject(Compliance::unknown);
    if (event_.expiring != none) occasion_.granted = standing_.entries[event_.expiring].granted;
    bool prohibited = false;
    // A log without times may claim a timeout where no deadline is pending.
    if (is_action && (event_.outcome == Status::timeout || !find_cover(prohibited)))
      return reject(Compliance::mismatched);

    instead ? ruling_.rules.assign(instead->begin(), instead->end()) : find_rules();
    if (is_action && ruling_.rules.empty()) return reject(Compliance::out_of_context);
    ruling_.violation = prohibited;
    for (const Index rule : ruling_.rules) perform(contract_.rules[rule].actions);
    if (event_.expiring != none) {
      ruling_.unhandled =
          ruling_.rules.empty() && contract_.slots[event_.expiring].kind == SetKind::obligations;
      if (std::ranges::count(ruling_.granted, event_.expiring) == 0) remove(event_.expiring);
    }
    if (event_.name != init_name) remember();
    if (ending_ != Ending::running) end(ending_);
  }

 private:
  bool find_cover(bool& prohibited) {
    std::optional<Time> youngest;
    for (const Index slot : contract_.names[event_.name].covered_by) {
      if (!covers(contract_, standing_, slot, event_)) continue;
      youngest = std::max(youngest.value_or(-never), standing_.entries[slot].granted);
      prohibited = prohibited || contract_.slots[slot].kind == SetKind::prohibitions;
    }
    occasion_.granted = youngest.value_or(0);
    return youngest.has_value();
  }

  void find_rules() {
    for (const Index index :
         event_.name == init_name ? contract_.init_rules : contract_.names[event_.name].rules) {
      const Rule& rule = contract_.rules[index];
      if ((event_.expiring == none || rule.asks_for_timeouts) && evaluate(rule.condition, occasion_, clock_))
        ruling_.rules.push_back(index);
    }
  }

  void perform(const std::vector<Action>& actions) {
    for (const Action& action : actions) {
      switch (action.kind) {
        case Action::Kind::grant:
          standing_.entries[action.slot] = {occasion_.now, action.holding};
          ruling_.granted.push_back(action.slot);
          break;
        case Action::Kind::remove:
          for (const Index slot : contract_.names[action.name].covered_by)
            if (in_set(contract_.slots[slot], action.role, action.set)) remove(slot);
          break;
        case Action::Kind::reset:
          for (Index slot = 0; slot < contract_.slots.size(); ++slot)
            if (contract_.slots[slot].role == action.role) remove(slot);
          break;
        case Action::Kind::choose: {
          const Index branch = evaluate(action.condition, occasion_, clock_) ? 0 : 1;
          ruling_.branches.push_back(action.first_branch + branch);
          perform(action.branches[branch]);
          break;
        }
        case Action::Kind::end:
          ending_ = action.ending;
          break;
        case Action::Kind::pass:
          break;
      }
    }
  }

  void remove(Index slot) {
    if (standing_.entries[slot].terms != 0) ruling_.removed.push_back(slot);
    standing_.entries[slot] = {};
  }

  void remember() {
    for (const Index index : contract_.names[event_.name].counted_by) {
      const Pattern& pattern = contract_.patterns[index];
      if (!pattern.admits(event_.originator, event_.responder, event_.outcome)) continue;
      standing_.counts[index] = std::min(standing_.counts[index] + 1, pattern.enough);
      if (pattern.window == never) continue;
      standing_.recent.resize(contract_.patterns.size());
      std::vector<Time>& times = standing_.recent[index];
      // Dropping old times in halves keeps the cost for each event constant.
      if (times.size() == 2 * pattern.enough) times.erase(times.begin(), times.begin() + pattern.enough);
      times.push_back(occasion_.now);
    }
  }

  void reject(Compliance verdict) {
    ruling_.verdict = verdict;
    if (standing_.ending != Ending::running) return;
    for (const std::size_t kind : {static_cast<std::size_t>(verdict), contract_.limits.size() - 1})
      if (contract_.limits[kind] != 0 && ++standing_.rejected[kind] == contract_.limits[kind])
        ending_ = Ending::aborted;
    if (ending_ != Ending::running) end(ending_);
  }

  void end(Ending ending) {
    standing_.ending = ending;
    for (Index slot = 0; slot < contract_.slots.size(); ++slot) {
      if (standing_.entries[slot].terms != 0 && contract_.slots[slot].kind == SetKind::obligations)
        ruling_.left_open.push_back(slot);
      standing_.entries[slot] = {};
    }
  }

  const Contract& contract_;
  Standing& standing_;
  const Happening& event_;
  Clock& clock_;
  Ruling& ruling_;
  Occasion occasion_;
  Ending ending_ = Ending::running;
};

}  // namespace

std::vector<Index> Occasion::patterns(const Condition& condition) const {
  std::vector<Index> found;
  for (const Query& query : condition.queries)
    if (!query.by_event || event.name < query.patterns.size())
      found.push_back(query.patterns[query.by_event ? event.name : 0]);
  return found;
}

bool RealClock::holds(const Condition& condition, const Occasion& occasion) {
  const Time now = occasion.now;
  if (condition.kind == Condition::Kind::age)
    return relates(now, condition.relation, later_by(occasion.granted, condition.low));
  if (condition.kind == Condition::Kind::moment) return now >= condition.low && now <= condition.high;
  if (condition.kind == Condition::Kind::date) return on_date(condition, now);
  std::int64_t sum = 0;
  for (const Index pattern : occasion.patterns(condition)) {
    const Time window = occasion.contract.patterns[pattern].window;
    if (window == never || occasion.standing.counts[pattern] == 0) {
      sum += occasion.standing.counts[pattern];
    } else {
      const std::vector<Time>& times = occasion.standing.recent[pattern];
      sum += times.end() -
             std::ranges::partition_point(times, [&](Time then) { return later_by(then, window) < now; });
    }
  }
  return relates(sum, condition.relation, condition.low);
}

void process(const Contract& contract, Standing& standing, const Happening& event, Time now, Clock& clock,
             Ruling& ruling, std::optional<std::span<const Index>> instead) {
  ruling.verdict = Compliance::compliant;
  ruling.violation = ruling.unhandled = false;
  for (auto* const list :
       {&ruling.rules, &ruling.branches, &ruling.granted, &ruling.removed, &ruling.left_open})
    list->clear();
  Processing(contract, standing, event, now, clock, ruling).run(instead);
}

bool holds_in(const Contract& contract, const Standing& standing, const Condition& condition) {
  RealClock unasked;
  return evaluate(condition, {contract, standing, {}, 0, 0}, unasked);
}

const Terms& terms_of(const Contract& contract, const Standing& standing, Index slot) {
  return contract.slots[slot].terms[standing.entries[slot].terms - 1U];
}

Time deadline_of(const Contract& contract, const Standing& standing, Index slot) {
  if (standing.entries[slot].terms == 0) return never;
  const Terms& terms = terms_of(contract, standing, slot);
  return terms.absolute || terms.deadline == never ? terms.deadline
                                                   : later_by(standing.entries[slot].granted, terms.deadline);
}

bool covers(const Contract& contract, const Standing& standing, Index slot, const Happening& event) {
  if (standing.entries[slot].terms == 0 || contract.slots[slot].role != event.originator) return false;
  const Index responder = terms_of(contract, standing, slot).responder;
  return responder == none || responder == event.responder;
}

Happening timeout_of(const Contract& contract, const Standing& standing, Index slot) {
  const Slot& entry = contract.slots[slot];
  const Index responder = terms_of(contract, standing, slot).responder;
  return {entry.name, entry.role, responder != none ? responder : contract.other_role(entry.role),
          Status::timeout, slot};
}

std::size_t Answers::to(std::size_t question, std::size_t options) {
  const auto known = std::ranges::find(given_, question, &Given::question);
  return known != given_.end() ? known->answer : given_.emplace_back(Given{question, 0, options}).answer;
}

std::size_t question_of(const Contract& contract, const Condition& condition) {
  if (condition.kind == Condition::Kind::age) return 0;
  const std::vector<Condition>& all = contract.dated_conditions;
  return static_cast<std::size_t>(std::ranges::find(all, condition) - all.begin()) + 1;
}

bool holds_in_range(const Contract& contract, const Condition& condition, std::size_t range) {
  const std::vector<Time>& constants = contract.age_constants;
  return relates(static_cast<std::int64_t>(range), condition.relation,
                 2 * (std::ranges::lower_bound(constants, condition.low) - constants.begin()) + 1);
}

}  // namespace trawl::contract
