#include "lang/contract/concretise.hpp"

#include <algorithm>

#include "lang/contract/checker.hpp"
#include "lang/contract/times.hpp"

namespace trawl::contract {
namespace {

constexpr std::int64_t seconds_per_day = one_day / one_second;
/// Choices that differ only in what no rule shows can be many.
constexpr std::size_t most_attempts = 20'000;

/// The least solution of constraints on the seconds since the origin, which is node 0. Step i is node i + 1.
class Schedule {
 public:
  explicit Schedule(Time origin)
      : origin_(origin),
        horizon_(std::min(longest_duration, never - one_day - std::max<Time>(origin, 0)) / one_second) {}

  void add_node() {
    times_.push_back(times_.back());
    arcs_.emplace_back();
  }
  [[nodiscard]] bool is_feasible() const { return feasible_; }
  [[nodiscard]] std::int64_t horizon() const { return horizon_; }
  [[nodiscard]] std::int64_t at(Time node) const { return times_[static_cast<std::size_t>(node)]; }
  [[nodiscard]] Time time_of(Time node) const { return origin_ + at(node) * one_second; }
  [[nodiscard]] std::int64_t seconds_to(Time absolute) const {
    return absolute / one_second - origin_ / one_second;
  }

  /// `later` comes at least `gap` after `earlier`. As in Bellman-Ford, but only from the new arc on: a cycle
  /// that gains time must go through it.
  void require(Time earlier, Time later, std::int64_t gap) {
    arcs_[static_cast<std::size_t>(earlier)].push_back({later, gap});
    std::vector<std::pair<Time, std::int64_t>> raises{{later, at(earlier) + gap}};
    for (std::size_t next = 0; feasible_ && next < raises.size(); ++next) {
      const auto [node, time] = raises[next];
      if (time <= at(node)) continue;
      feasible_ = node != earlier && node != 0 && time <= horizon_;
      times_[static_cast<std::size_t>(node)] = time;
      for (const auto& [target, length] : arcs_[static_cast<std::size_t>(node)])
        raises.emplace_back(target, time + length);
    }
  }

  void require_date(Time node, const Condition& condition, bool value) {
    dates_.push_back({node, &condition, value});
  }

  /// Moves events on, day by day, until their dates fit.
  bool fit_dates() {
    const auto misses = [this](const Date& date) {
      return on_date(*date.condition, time_of(date.node)) != date.value;
    };
    for (auto date = dates_.end();
         feasible_ && (date = std::ranges::find_if(dates_, misses)) != dates_.end();) {
      const std::int64_t second =
          (time_of(date->node) / one_second % seconds_per_day + seconds_per_day) % seconds_per_day;
      require(0, date->node, at(date->node) + seconds_per_day - second);
      arcs_[0].pop_back();  // the origin never moves
    }
    return feasible_;
  }

 private:
  struct Date {
    Time node;
    const Condition* condition;
    bool value;
  };
  Time origin_;
  std::int64_t horizon_;
  std::vector<std::int64_t> times_{0};
  std::vector<std::vector<std::pair<Time, std::int64_t>>> arcs_{1};
  std::vector<Date> dates_;
  bool feasible_ = true;
};

/// For a run whose "times" are nodes: it chooses each answer, and requires what makes it true.
class ConstrainingClock : public Clock {
 public:
  ConstrainingClock(Schedule& schedule, Answers& answers) : schedule_(schedule), answers_(answers) {}

  bool holds(const Condition& condition, const Occasion& occasion) override {
    if (condition.kind == Condition::Kind::age) return age(condition, occasion);
    if (condition.kind == Condition::Kind::count) return count(condition, occasion);
    const std::size_t question = question_of(occasion.contract, condition);
    if (condition.kind == Condition::Kind::date) {
      const bool value = answers_.to(question, 2) == 0;
      schedule_.require_date(occasion.now, condition, value);
      return value;
    }
    enum Side : std::size_t { within, before, after };
    const std::size_t side = answers_.to(question, 3);
    const std::int64_t low = schedule_.seconds_to(condition.low), high = schedule_.seconds_to(condition.high);
    if (side != before) schedule_.require(0, occasion.now, side == within ? low : high + 1);
    if (side != after) schedule_.require(occasion.now, 0, side == within ? -high : 1 - low);
    return side == within;
  }

 private:
  bool age(const Condition& condition, const Occasion& occasion) {
    const std::vector<Time>& constants = occasion.contract.age_constants;
    const std::size_t range = answers_.to(0, age_ranges(occasion.contract));
    const std::int64_t strictly = range % 2 == 0 ? 1 : 0;
    if (range > 0)
      schedule_.require(occasion.granted, occasion.now, constants[(range - 1) / 2] / one_second + strictly);
    if (range / 2 < constants.size())
      schedule_.require(occasion.now, occasion.granted, strictly - constants[range / 2] / one_second);
    return holds_in_range(occasion.contract, condition, range);
  }

  bool count(const Condition& condition, const Occasion& occasion) {
    const Contract& contract = occasion.contract;
    std::size_t sum = 0;
    for (const Index pattern : occasion.patterns(condition)) {
      const std::size_t all = occasion.standing.counts[pattern];
      if (contract.patterns[pattern].window == never || all == 0) {
        sum += all;
        continue;
      }
      const std::int64_t window = contract.patterns[pattern].window / one_second;
      const auto latest = occasion.standing.recent[pattern].rbegin();
      const std::size_t inside = answers_.to(contract.dated_conditions.size() + 1 + pattern, all + 1);
      if (inside > 0)
        schedule_.require(occasion.now, latest[static_cast<std::ptrdiff_t>(inside) - 1], -window);
      if (inside < all)
        schedule_.require(latest[static_cast<std::ptrdiff_t>(inside)], occasion.now, window + 1);
      sum += inside;
    }
    return relates(static_cast<std::int64_t>(sum), condition.relation, condition.low);
  }

  Schedule& schedule_;
  Answers& answers_;
};

struct Draft {
  Standing standing;
  Schedule schedule;
  std::size_t done = 0;
  bool after_timeout = false;
};

bool goes_as_wanted(const Wanted& wanted, const Ruling& ruling) {
  return ruling.verdict == wanted.verdict &&
         (!wanted.taken || (ruling.rules == wanted.taken->first && ruling.branches == wanted.taken->second));
}

bool extend(const Contract& contract, Draft& draft, const Wanted& wanted, Answers& answers) {
  Schedule& schedule = draft.schedule;
  Happening event = wanted.event;
  complete(contract, draft.standing, event);
  const bool is_timeout = event.expiring != none;
  const auto now = static_cast<Time>(++draft.done);
  schedule.add_node();
  // A log shows a timeout only by an event that is later than the deadline.
  schedule.require(now - 1, now,
                   std::max<Time>(wanted.pause / one_second, draft.after_timeout && !is_timeout ? 1 : 0));
  draft.after_timeout = is_timeout;

  const auto deadline = [&](Index slot) {
    const Terms& terms = terms_of(contract, draft.standing, slot);
    return terms.absolute ? std::pair(Time{0}, schedule.seconds_to(terms.deadline))
                          : std::pair(draft.standing.entries[slot].granted, terms.deadline / one_second);
  };
  for (Index slot = 0; slot < contract.slots.size(); ++slot) {
    if (deadline_of(contract, draft.standing, slot) == never) continue;
    const auto [base, length] = deadline(slot);
    schedule.require(now, base, (is_timeout && slot < event.expiring ? 1 : 0) - length);
    if (slot == event.expiring) schedule.require(base, now, length);
  }
  ConstrainingClock clock(schedule, answers);
  Ruling ruling;
  process(contract, draft.standing, event, now, clock, ruling);
  for (const Index slot : ruling.granted)
    if (deadline_of(contract, draft.standing, slot) != never && deadline(slot).first == 0)
      schedule.require(now, 0, 1 - deadline(slot).second);
  return schedule.is_feasible() && goes_as_wanted(wanted, ruling);
}

/// Each event in turn goes as late as it can. One that nothing bounds stays.
void postpone(Schedule& schedule, std::size_t steps) {
  for (Time node = 1; node <= static_cast<Time>(steps); ++node) {
    const auto can_wait_until = [&](std::int64_t time) {
      Schedule trial = schedule;
      trial.require(0, node, time);
      return trial.fit_dates();
    };
    std::int64_t possible = schedule.at(node), impossible = schedule.horizon() / 2;
    if (node == 1 || can_wait_until(impossible)) impossible = possible;
    while (possible + 1 < impossible) {
      const std::int64_t middle = possible + (impossible - possible) / 2;
      (can_wait_until(middle) ? possible : impossible) = middle;
    }
    schedule.require(0, node, possible);
    schedule.fit_dates();
    schedule.require(node, 0, -schedule.at(node));
  }
}

/// Feeds the events to the checker as a log, whose timeouts the timer must supply.
bool is_confirmed(const Contract& contract, std::span<const Wanted> steps, const std::vector<Time>& times) {
  std::size_t seen = 0;
  bool agrees = true;
  Checker checker(
      contract, [&](const Happening& event, Checker::Moment now, const Ruling& ruling, const Standing&) {
        if (seen == steps.size()) return;
        const Wanted& wanted = steps[seen];
        agrees = agrees && event.name == wanted.event.name && event.outcome == wanted.event.outcome &&
                 now == times[seen] && goes_as_wanted(wanted, ruling);
        ++seen;
      });
  Standing standing(contract);
  try {
    for (std::size_t i = 0; i < steps.size(); ++i)
      if (steps[i].event.outcome != Status::timeout) checker.deliver(standing, steps[i].event, times[i]);
    if (seen < steps.size()) checker.advance(standing, times.back() + 1);
  } catch (const PastDeadline&) {
    return false;
  }
  return agrees && seen == steps.size();
}

}  // namespace

std::optional<std::vector<Time>> concretise(const Contract& contract, std::span<const Wanted> steps,
                                            Timing timing) {
  std::vector<Draft> drafts{{Standing(contract), Schedule(timing.start)}};
  for (std::size_t attempts = most_attempts + steps.size(); !drafts.empty() && attempts > 0; --attempts) {
    Draft draft = std::move(drafts.back());
    drafts.pop_back();
    if (draft.done < steps.size()) {
      const auto first = static_cast<std::ptrdiff_t>(drafts.size());
      const Wanted& wanted = steps[draft.done];
      Answers answers;
      answers.for_all([&] {
        // Without questions there is one attempt, and a long run is not copied at each step.
        drafts.push_back(contract.asks_the_time() ? Draft(draft) : std::move(draft));
        if (!extend(contract, drafts.back(), wanted, answers)) drafts.pop_back();
      });
      if (!timing.latest) std::reverse(drafts.begin() + first, drafts.end());
    } else if (draft.schedule.fit_dates()) {
      if (timing.latest) postpone(draft.schedule, steps.size());
      std::vector<Time> times;
      for (std::size_t i = 0; i < steps.size(); ++i)
        times.push_back(draft.schedule.time_of(static_cast<Time>(i) + 1));
      if (is_confirmed(contract, steps, times)) return times;
    }
  }
  return {};
}

Time default_start(const Contract& contract) {
  if (!contract.has_dates) return 0;
  Time first = never;
  for (const Slot& slot : contract.slots)
    for (const Terms& terms : slot.terms)
      if (terms.absolute) first = std::min(first, terms.deadline);
  for (const Condition& condition : contract.dated_conditions)
    if (condition.kind == Condition::Kind::moment)
      first = std::min(first, condition.low == -never ? condition.high : condition.low);
  constexpr Time year_2000 = 946'684'800 * one_second;
  return first == never ? year_2000 : (first / one_day - 365) * one_day;
}

std::string time_text(const Contract& contract, Time time) {
  return contract.has_dates ? show_timestamp(time) : duration_text(time);
}

}  // namespace trawl::contract
