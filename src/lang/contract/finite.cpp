#include "lang/contract/finite.hpp"

#include <algorithm>
#include <numeric>

#include "base/varint.hpp"

namespace trawl::contract {
namespace {

/// Tries all answers where the situation does not decide.
class FreeClock : public Clock {
 public:
  FreeClock(Answers& answers, bool has_ages) : answers_(answers), has_ages_(has_ages) {}

  bool holds(const Condition& condition, const Occasion& occasion) override {
    const Contract& contract = occasion.contract;
    if (condition.kind == Condition::Kind::age) return age_holds(condition, occasion);
    if (condition.kind == Condition::Kind::count) {
      // A window holds anything from none to all of the events so far.
      std::int64_t least = 0, most = 0;
      for (const Index pattern : occasion.patterns(condition)) {
        most += occasion.standing.counts[pattern];
        if (contract.patterns[pattern].window == never) least += occasion.standing.counts[pattern];
      }
      const auto at = [&](std::int64_t sum) { return relates(sum, condition.relation, condition.low); };
      if (at(least) == at(most) && at(least) == at(std::clamp(condition.low, least, most))) return at(least);
    }
    guessed = true;
    return answers_.to(question_of(contract, condition), 2) == 0;
  }

  bool guessed = false;

 private:
  bool age_holds(const Condition& condition, const Occasion& occasion) {
    const Contract& contract = occasion.contract;
    if (has_ages_ || occasion.event.name == init_name) return RealClock().holds(condition, occasion);
    if (occasion.event.expiring != none && expired_after != never)
      return relates(expired_after, condition.relation, condition.low);
    return holds_in_range(contract, condition, answers_.to(0, age_ranges(contract)));
  }

  Answers& answers_;
  bool has_ages_;

 public:
  /// For a timeout, the age of its entry if that is known.
  Time expired_after = never;
};

FreeClock clock_for(const FiniteContract& finite, const Standing& standing, const Happening& event,
                    Answers& answers) {
  FreeClock clock(answers, finite.generator.quantum != 0);
  if (event.expiring != none)
    if (const Terms& terms = terms_of(finite.contract(), standing, event.expiring); !terms.absolute)
      clock.expired_after = terms.deadline;
  return clock;
}

bool lists(const std::vector<Index>& list, Index wanted) { return std::ranges::count(list, wanted) != 0; }

}  // namespace

std::vector<std::size_t> items_of(const Contract& contract, const Move& move) {
  const CoverageLayout layout(contract);
  std::vector<std::size_t> items(move.ruling.rules.begin(), move.ruling.rules.end());
  for (const Index branch : move.ruling.branches) items.push_back(layout.branches + branch);
  if (move.ruling.verdict == Compliance::compliant && move.event.name != init_name &&
      move.event.expiring == none)
    items.push_back(layout.operations + move.event.name);
  for (const Index rule : move.needed) items.push_back(layout.needed_rules + rule);
  return items;
}

Time common_duration(const Contract& contract) {
  Time common = 0;
  for (const Time constant : contract.age_constants) common = std::gcd(common, constant);
  for (const Slot& slot : contract.slots)
    for (const Terms& terms : slot.terms)
      if (!terms.absolute && terms.deadline != never) common = std::gcd(common, terms.deadline);
  return common;
}

Time default_quantum(const Contract& contract) {
  const Time seconds = common_duration(contract) / one_second;
  // An odd number of seconds has no half on the grid of logs.
  return (seconds % 2 == 0 && seconds != 0 ? seconds / 2 : 1) * one_second;
}

FiniteContract::FiniteContract(std::shared_ptr<const Text> read, Generator chosen, std::vector<Leaf> further)
    : text(std::move(read)), generator(chosen), leaves(text->leaves) {
  leaves.insert(leaves.end(), further.begin(), further.end());
}

bool FiniteContract::has_age(const Standing& standing, Index slot) const {
  if (standing.entries[slot].terms == 0) return false;
  const Terms& terms = terms_of(contract(), standing, slot);
  return !contract().age_constants.empty() || (!terms.absolute && terms.deadline != never);
}

Index FiniteContract::due(const Standing& standing) const {
  for (Index slot = 0; generator.quantum != 0 && slot < standing.entries.size(); ++slot)
    if (deadline_of(contract(), standing, slot) == 0 && !terms_of(contract(), standing, slot).absolute)
      return slot;
  return none;
}

bool FiniteContract::tick(Standing& standing) const {
  bool changed = false;
  for (Index slot = 0; slot < standing.entries.size(); ++slot) {
    if (!has_age(standing, slot)) continue;
    const Terms& terms = terms_of(contract(), standing, slot);
    Time& granted = standing.entries[slot].granted;
    if ((terms.absolute || terms.deadline == never) && -granted > contract().age_constants.back()) continue;
    granted -= generator.quantum;
    changed = true;
  }
  return changed;
}

bool FiniteContract::differs(const Situation& from, const Move& move, std::span<const Index> rules,
                             Answers& answers) const {
  const auto effect = [&](std::span<const Index> chosen) {
    Standing standing = from.standing;
    Ruling ruling;
    FreeClock clock = clock_for(*this, standing, move.event, answers);
    process(contract(), standing, move.event, 0, clock, ruling, chosen);
    for (Index slot = 0; slot < standing.entries.size(); ++slot)
      if (!has_age(standing, slot)) standing.entries[slot].granted = 0;
    return std::tuple(standing, ruling.verdict, ruling.unhandled, ruling.left_open);
  };
  bool different = false;
  answers.for_all([&] { different = different || effect(move.ruling.rules) != effect(rules); });
  return different;
}

void FiniteContract::attempt(const Situation& from, const Happening& event, std::vector<Move>& found) const {
  const auto first = static_cast<std::ptrdiff_t>(found.size());
  const bool seeks_clashes = std::ranges::count(leaves, Leaf::Kind::ambiguous, &Leaf::kind) != 0;
  Answers answers;
  answers.for_all([&] {
    Move made{Move::Kind::event, from, event};
    FreeClock clock = clock_for(*this, from.standing, event, answers);
    process(contract(), made.target.standing, event, 0, clock, made.ruling);
    made.guessed = clock.guessed;
    if (made.ruling.verdict != Compliance::compliant &&
        (generator.category == 4 || made.target.rejections++ == generator.rejections))
      return;
    const auto same = std::find_if(found.begin() + first, found.end(), [&](const Move& other) {
      return other.ruling.rules == made.ruling.rules && other.ruling.branches == made.ruling.branches;
    });
    Move& move = same != found.end() ? *same : found.emplace_back(std::move(made));
    const std::vector<Index>& rules = move.ruling.rules;
    for (std::size_t i = 0; i < rules.size(); ++i) {
      std::vector<Index> other = rules;
      for (std::size_t j = i + 1; seeks_clashes && !move.clash && j < rules.size(); ++j, other = rules) {
        std::swap(other[i], other[j]);
        if (differs(from, move, other, answers)) move.clash = {rules[i], rules[j]};
      }
      std::erase(other, rules[i]);
      if (weighs_rules && differs(from, move, other, answers)) move.needed.push_back(rules[i]);
    }
  });
  for (auto move = found.begin() + first; move != found.end(); ++move) mark(from, *move);
}

void FiniteContract::mark(const Situation& from, Move& move) const {
  const Happening& event = move.event;
  const Ruling& ruling = move.ruling;
  const bool complies = ruling.verdict == Compliance::compliant;
  bool unsolicited = false;
  for (std::size_t i = 0; i < contract().responses.size(); ++i) {
    const Response& response = contract().responses[i];
    std::uint8_t& open = move.target.responses[i];
    const bool succeeds = complies && event.outcome == Status::success;
    if (succeeds && lists(response.answers, event.name)) {
      unsolicited = unsolicited || (from.responses[i] & Situation::may_answer) == 0;
      open = 0;
    }
    if (succeeds && event.name == response.request) open = Situation::may_answer | Situation::must_answer;
    const auto expires = [&](Index answer) {
      return lists(contract().names[answer].covered_by, event.expiring);
    };
    if (move.target.standing.ending != Ending::running || std::ranges::any_of(response.answers, expires))
      open &= Situation::may_answer;
  }
  const auto is_true = [&](const Leaf& leaf) {
    switch (leaf.kind) {
      case Leaf::Kind::event:
        return complies && event.name == leaf.subject && event.outcome == leaf.outcome;
      case Leaf::Kind::fired:
        return lists(ruling.rules, leaf.subject);
      case Leaf::Kind::used:
        return std::ranges::count(items_of(contract(), move), leaf.subject) != 0;
      case Leaf::Kind::verdict:
        return ruling.verdict == static_cast<Compliance>(leaf.subject);
      case Leaf::Kind::owed:
        return lists(ruling.removed, leaf.subject);
      case Leaf::Kind::unsolicited:
        return unsolicited;
      case Leaf::Kind::left_open:
        return !ruling.left_open.empty() && move.target.standing.ending == ending_with(Status::success);
      case Leaf::Kind::ambiguous:
        return move.clash.has_value();
      default:
        return false;
    }
  };
  std::ranges::transform(leaves, move.target.marks.begin(), is_true);
}

std::vector<Move> FiniteContract::starts() const {
  std::vector<Move> found;
  attempt({.standing = Standing(contract()),
           .responses = std::vector<std::uint8_t>(contract().responses.size()),
           .marks = std::vector<std::uint8_t>(leaves.size())},
          {}, found);
  return found;
}

void FiniteContract::try_operation(const Situation& from, Index name, std::vector<Move>& found) const {
  const Contract& rules = contract();
  const auto roles = static_cast<Index>(rules.roles.size());
  std::vector<Index> held = name == undeclared ? std::vector<Index>() : rules.names[name].covered_by;
  std::erase_if(held, [&](Index slot) { return from.standing.entries[slot].terms == 0; });
  if (held.empty() && generator.category > 2) return;
  for (Index pair = 0; pair < roles * roles; ++pair) {
    Happening event{name, pair / roles, pair % roles};
    const bool alone = event.originator == event.responder;
    const bool covered = std::ranges::any_of(held, [&](Index slot) {
      return covers(rules, from.standing, slot, event) &&
             (!alone || terms_of(rules, from.standing, slot).responder != none);
    });
    if (!covered && (alone || generator.category > 2)) continue;
    for (unsigned outcome = 0; outcome < static_cast<unsigned>(Status::timeout); ++outcome) {
      event.outcome = static_cast<Status>(outcome);
      if ((generator.outcomes & only(event.outcome)) != 0) attempt(from, event, found);
    }
  }
}

std::vector<Move> FiniteContract::moves(const Situation& from) const {
  const Contract& rules = contract();
  std::vector<Move> found;
  if (from.standing.ending == Ending::running && !from.expiring) {
    for (Index name = 0; name < rules.names.size(); ++name)
      if (rules.names[name].members.empty()) try_operation(from, name, found);
    if (generator.category == 1) try_operation(from, undeclared, found);
    for (Index slot = 0; slot < rules.slots.size(); ++slot)
      if (deadline_of(rules, from.standing, slot) != never &&
          (generator.quantum == 0 || terms_of(rules, from.standing, slot).absolute))
        attempt(from, timeout_of(rules, from.standing, slot), found);
  }
  if (const Index slot = due(from.standing); slot != none) {
    const std::size_t first = found.size();
    attempt(from, timeout_of(rules, from.standing, slot), found);
    for (Move& move : std::span(found).subspan(first)) {
      move.target.expiring = due(move.target.standing) != none;
      if (!move.target.expiring) tick(move.target.standing);
    }
  } else if (Situation later = from; generator.quantum != 0 && tick(later.standing)) {
    found.push_back({Move::Kind::tick, std::move(later)});
  }
  if (!found.empty()) return found;
  Situation calm = from;
  for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf)
    if (leaves[leaf].is_event_atom()) calm.marks[leaf] = 0;
  if (calm.marks != from.marks) found.push_back({Move::Kind::rest, std::move(calm)});
  return found;
}

bool FiniteContract::is_stopped(const Situation& situation) const {
  const std::vector<Move> next = moves(situation);
  return next.empty() || next.front().kind == Move::Kind::rest;
}

std::optional<std::pair<Index, Index>> FiniteContract::tear_in(const Standing& standing) const {
  const Contract& rules = contract();
  for (Index ban = 0; ban < rules.slots.size(); ++ban) {
    if (rules.slots[ban].kind != SetKind::prohibitions || standing.entries[ban].terms == 0) continue;
    const Index responder = terms_of(rules, standing, ban).responder;
    for (const Index other : rules.names[rules.slots[ban].name].covered_by) {
      if (other == ban || standing.entries[other].terms == 0 ||
          rules.slots[other].role != rules.slots[ban].role)
        continue;
      const Index towards = terms_of(rules, standing, other).responder;
      if (responder == none || towards == none || responder == towards) return std::pair(ban, other);
    }
  }
  return {};
}

bool FiniteContract::holds(std::uint32_t index, const Situation& situation) const {
  const Leaf& leaf = leaves[index];
  const Standing& standing = situation.standing;
  switch (leaf.kind) {
    case Leaf::Kind::condition:
      return holds_in(contract(), standing, leaf.condition);
    case Leaf::Kind::ended:
      return leaf.subject == none ? standing.ending != Ending::running
                                  : standing.ending == static_cast<Ending>(leaf.subject);
    case Leaf::Kind::idle:
      for (Index slot = 0; slot < standing.entries.size(); ++slot)
        if (standing.entries[slot].terms != 0 && contract().slots[slot].kind != SetKind::prohibitions)
          return false;
      return true;
    case Leaf::Kind::stopped:
      return is_stopped(situation);
    case Leaf::Kind::torn:
      return tear_in(standing).has_value();
    case Leaf::Kind::owed:
      return standing.entries[leaf.subject].terms != 0 &&
             (situation.marks[index] == 0 || is_stopped(situation));
    case Leaf::Kind::unanswered:
      return (situation.responses[leaf.subject] & Situation::must_answer) != 0;
    default:
      return situation.marks[index] != 0;
  }
}

State FiniteContract::encode(const Situation& situation) const {
  const Standing& standing = situation.standing;
  State state;
  StateWriter out(state);
  for (Index slot = 0; slot < standing.entries.size(); ++slot) {
    out.number(standing.entries[slot].terms);
    if (generator.quantum != 0 && has_age(standing, slot))
      out.number(static_cast<std::uint64_t>(-standing.entries[slot].granted / generator.quantum));
  }
  for (const std::uint32_t count : standing.counts) out.number(count);
  for (const std::uint32_t count : standing.rejected) out.number(count);
  out.number(static_cast<unsigned>(standing.ending));
  out.number(2 * std::uint64_t{situation.rejections} + (situation.expiring ? 1 : 0));
  for (const auto* const bytes : {&situation.responses, &situation.marks})
    for (const std::uint8_t byte : *bytes) out.number(byte);
  return state;
}

Situation FiniteContract::decode(StateView state) const {
  Situation situation{.standing = Standing(contract()),
                      .responses = std::vector<std::uint8_t>(contract().responses.size()),
                      .marks = std::vector<std::uint8_t>(leaves.size())};
  Standing& standing = situation.standing;
  StateReader in(state);
  for (Index slot = 0; slot < standing.entries.size(); ++slot) {
    standing.entries[slot].terms = in.number<std::uint8_t>();
    // Without ages an entry is just older than the next event, so that a grant is seen to restart its clock.
    if (has_age(standing, slot))
      standing.entries[slot].granted = generator.quantum == 0 ? -1 : -in.number<Time>() * generator.quantum;
  }
  for (std::uint32_t& count : standing.counts) count = in.number<std::uint32_t>();
  for (std::uint32_t& count : standing.rejected) count = in.number<std::uint32_t>();
  standing.ending = in.number<Ending>();
  const std::uint64_t both = in.number();
  situation.rejections = static_cast<std::uint32_t>(both / 2);
  situation.expiring = both % 2 != 0;
  for (auto* const bytes : {&situation.responses, &situation.marks})
    for (std::uint8_t& byte : *bytes) byte = in.number<std::uint8_t>();
  return situation;
}

}  // namespace trawl::contract
