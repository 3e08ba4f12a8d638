// Partial-order reduction by ample sets (Peled 1993; Holzmann and Peled 1994). One process's transitions are
// an ample set if nothing that the others can ever do, while it stands still, conflicts with any of its
// options, executable or not, and if none is visible. Who may use a variable or a channel is worked out in
// each state from where the processes stand; xr and xs are not trusted.
#include "lang/promela/reduce/ample.hpp"

#include <algorithm>
#include <bit>

#include "lang/promela/ir/transitions.hpp"
#include "lang/promela/reduce/allowance.hpp"
#include "lang/promela/reduce/footprint.hpp"

namespace trawl::promela {

struct Independence {
  struct Detail {
    Footprint now;  ///< of every step that a transition from here may take
    Footprint wakes;
    Footprint future;
    Id proctype = none;
    bool is_candidate = false;
    bool is_local = false;
    bool uses_channels = false;
    bool owns_channels = false;
    bool may_fail = false;
  };
  std::vector<Detail> details;                  ///< by code
  std::vector<std::vector<Selected>> selected;  ///< by proctype
  std::vector<bool> is_sensitive;               ///< by step
  bool may_put_off = false;
};

namespace {

/// What the transitions from one point may do.
struct Reach {
  Footprint now;
  Footprint wakes;
  bool is_never_ample = false;
  bool is_shared = false;
  bool uses_channels = false;
  bool may_fail = false;

  Reach& operator|=(const Reach& other) noexcept {
    now |= other.now;
    wakes |= other.wakes;
    is_never_ample = is_never_ample || other.is_never_ample;
    is_shared = is_shared || other.is_shared;
    uses_channels = uses_channels || other.uses_channels;
    may_fail = may_fail || other.may_fail;
    return *this;
  }
  friend bool operator==(const Reach&, const Reach&) = default;
};

class IndependenceFinder {
 public:
  explicit IndependenceFinder(const System& system) : system_(system), program_(system.program) {}

  Independence find() {
    Footprints footprints = find_footprints(system_);
    const std::vector<Reach> reaches = find_reaches(footprints);
    for (const Footprints::OfStep& step : std::exchange(footprints.steps, {}))
      result_.is_sensitive.push_back(step.is_sensitive);
    result_.selected = std::move(footprints.selected);
    const std::vector<bool> resting = resting_points(program_);
    result_.details.reserve(system_.layout.points.size());
    for (const Id id : system_.layout.points) {
      const Point& point = program_.points[id];
      const Proctype& owner = program_.proctypes[point.proctype];
      const Reach& reach = reaches[id];
      result_.details.push_back({.now = reach.now,
                                 .wakes = reach.wakes,
                                 .future = footprints.futures[id],
                                 .proctype = point.proctype,
                                 .is_candidate = resting[id] && owner.kind == Proctype::Kind::process &&
                                                 !reach.is_never_ample && !point.vanishes,
                                 .is_local = !reach.is_shared,
                                 .uses_channels = reach.uses_channels,
                                 .owns_channels = !owner.channels.empty(),
                                 .may_fail = reach.may_fail || point.may_loop});
    }
    drop_hopeless_candidates();
    if (system_.request.cycles) break_cycles();
    return std::move(result_);
  }

 private:
  [[nodiscard]] Reach reach_of(const Step& step, const Footprints::OfStep& footprint) const {
    // Whether a channel variable holds a rendezvous channel is checked in the state, for first steps only.
    const bool shakes_hands =
        program_.may_shake_hands(step) &&
        (footprint.is_sensitive || program_.known_type(step.channel, step.proctype) != nullptr);
    // A process that stays inside an atomic for ever disables all others.
    return {.now = footprint.now,
            .wakes = footprint.wakes,
            .is_never_ample = footprint.is_visible || shakes_hands || system_.may_repeat(step),
            .is_shared = !footprint.is_local,
            .uses_channels = step.uses_channel(),
            .may_fail = can_fail(step) || step.then == Step::Then::d_step ||
                        program_.proctypes[step.proctype].deterministic};
  }

  [[nodiscard]] std::vector<Reach> find_reaches(const Footprints& footprints) const {
    std::vector<Reach> reaches(program_.points.size());
    Graph next(program_.points.size());
    for (Id id = 0; id < program_.points.size(); ++id) {
      for (const Option& option : program_.points[id].options) {
        const Step& step = program_.steps[option.step];
        reaches[id] |= reach_of(step, footprints.steps[option.step]);
        if (step.then != Step::Then::anyone) next[id].push_back(step.target);
      }
    }
    propagate_backward(next, [&](Id point, Id successor) {
      const Reach before = reaches[point];
      return (reaches[point] |= reaches[successor]) != before;
    });
    return reaches;
  }

  /// Trying a candidate costs time in every state. One that conflicts with what a process that never ends can
  /// do from most of its points would seldom succeed.
  void drop_hopeless_candidates() {
    std::vector<std::vector<const Access*>> futures(program_.proctypes.size());
    for (const Independence::Detail& detail : result_.details)
      futures[detail.proctype].push_back(&detail.future.fixed);
    std::vector<Access> usual(futures.size());
    for (Id id = 0; id < usual.size(); ++id) {
      const Proctype& proctype = program_.proctypes[id];
      if (!proctype.unused && proctype.end == none && proctype.kind == Proctype::Kind::process)
        usual[id] = usual_access(futures[id]);
    }
    // The rivals of a proctype are those before it, those after it, and with several instances itself.
    std::vector<Access> rivals(usual.size());
    Access before;
    Access after;
    for (std::size_t id = 0; id < usual.size(); ++id) {
      const std::size_t mirrored = usual.size() - 1 - id;
      if (program_.proctypes[id].instances > 1) rivals[id] |= usual[id];
      rivals[id] |= before;
      rivals[mirrored] |= after;
      before |= usual[id];
      after |= usual[mirrored];
    }
    for (std::size_t code = 0; code < result_.details.size(); ++code)
      if (const Independence::Detail& detail = result_.details[code];
          detail.now.fixed.conflicts_with(rivals[detail.proctype]))
        result_.details[code].is_candidate = false;
  }

  /// What more than three quarters of the accesses have.
  [[nodiscard]] static Access usual_access(const std::vector<const Access*>& futures) {
    Access any;
    for (const Access* const future : futures) any |= *future;
    Access usual;
    for (std::size_t bit = 0; bit < usual.reads.size(); ++bit) {
      const auto mostly = [&](Objects Access::*kind) {
        return (any.*kind)[bit] &&
               4 * static_cast<std::size_t>(std::ranges::count_if(
                       futures, [&](const Access* future) { return (future->*kind)[bit]; })) >
                   3 * futures.size();
      };
      usual.reads[bit] = mostly(&Access::reads);
      usual.writes[bit] = mostly(&Access::writes);
    }
    return usual;
  }

  /// A cycle of states is made of cycles of processes. If each of those has a point that is no candidate,
  /// each cycle of states has a state that is expanded fully (Kurshan, Levin, Minea, Peled and Yenigun 1998).
  void break_cycles() {
    Graph next(result_.details.size());
    Allowance allowance(program_);
    std::vector<Id> seen_from(program_.points.size(), none);
    for (Id code = 0; code < next.size(); ++code) {
      bool& is_candidate = result_.details[code].is_candidate;
      // The points that one transition passes, with the steps that are merged into it.
      std::vector<Id> passed = {system_.layout.points[code]};
      seen_from[passed[0]] = code;
      allowance.begin_walk();
      for (std::size_t i = 0; is_candidate && i < passed.size(); ++i) {
        is_candidate = allowance.covers(program_.points[passed[i]]);
        if (!is_candidate) break;
        for (const Option& option : program_.points[passed[i]].options) {
          const Step& step = program_.steps[option.step];
          if (step.target == none) continue;
          const Point& target = program_.points[step.target];
          if (target.code != none) next[code].push_back(target.code);
          if ((step.then != Step::Then::anyone || target.transient) &&
              std::exchange(seen_from[step.target], code) != code)
            passed.push_back(step.target);
        }
      }
      if (!is_candidate) next[code] = std::vector<Id>();
    }
    const std::vector<bool> breakers = cycle_breakers(next);
    // Most such loops end, or wait for a step that is not ample. The search can see that, and the text
    // cannot.
    result_.may_put_off = system_.request.may_put_off && std::ranges::count(breakers, true) > 0;
    for (std::size_t code = 0; code < next.size() && !result_.may_put_off; ++code)
      if (breakers[code]) result_.details[code].is_candidate = false;
  }

  const System& system_;
  const Program& program_;
  Independence result_;
};

}  // namespace

std::shared_ptr<const Independence> find_independence(const System& system) {
  auto found = std::make_shared<const Independence>(IndependenceFinder(system).find());
  return std::ranges::any_of(found->details, &Independence::Detail::is_candidate) ? found : nullptr;
}

bool may_put_off(const Independence& independence) { return independence.may_put_off; }

std::uint64_t ample_mark(const System& system, const Independence* independence) {
  return independence != nullptr && (system.request.fair || independence->may_put_off) ? top_mark : 0;
}

std::uint32_t AmpleChooser::first(StateView state) {
  open(state);
  return next();
}

void AmpleChooser::open(StateView state) {
  if (briefs_.empty())
    for (const Independence::Detail& detail : independence_.details)
      briefs_.push_back({system_.program.proctypes[detail.proctype].frame_size, detail.is_candidate});
  state_ = state;
  opened_ = false;
  std::uint32_t pid = 0;
  std::uint32_t found = 0;
  const Scalar width = system_.layout.code;
  for (std::size_t frame = system_.layout.globals_size; frame < state.size(); ++pid) {
    const auto code = static_cast<std::uint32_t>(read_scalar(state.data() + frame, width));
    const Brief brief = briefs_[code];
    codes_[pid] = code;
    candidates_[found] = static_cast<std::uint8_t>(pid);
    found += brief.is_candidate ? 1 : 0;
    frame += brief.frame_size;
  }
  processes_ = pid;
  untried_ = pid > 1 ? found : 0;
}

std::uint32_t AmpleChooser::next() {
  while (untried_ > 0)
    if (const std::uint32_t pid = candidates_[--untried_]; is_ample(pid)) return pid;
  return none;
}

bool AmpleChooser::may_fail(std::uint32_t pid) const { return independence_.details[codes_[pid]].may_fail; }

Machine& AmpleChooser::machine() {
  if (!std::exchange(opened_, true)) machine_.open(state_);
  return machine_;
}

Access AmpleChooser::selected_access(const Footprint& footprint, std::uint32_t pid) {
  const std::vector<Selected>& all = independence_.selected[independence_.details[codes_[pid]].proctype];
  Access access;
  for (std::uint64_t bits = footprint.selected; bits != 0; bits &= bits - 1) {
    const Selected& selected = all[static_cast<std::size_t>(std::countr_zero(bits))];
    try {
      access |= selected.at(machine().evaluate(selected.selector, pid));
    } catch (const RunTimeError&) {
      access |= selected.any;
    }
  }
  return access;
}

/// A send that finds room, and a receive that finds a message, stay as they are whatever the other end does.
bool AmpleChooser::channels_are_decided(std::uint32_t pid) {
  try {
    return std::ranges::all_of(machine().point(pid).options, [&](const Option& option) {
      const Step& step = system_.program.steps[option.step];
      if (!step.uses_channel() || independence_.is_sensitive[option.step]) return true;
      const Queue queue = machine_.queue(machine_.evaluate(step.channel, pid));
      return step.kind == Step::Kind::send ? machine_.length(queue) < queue.type->capacity
                                           : machine_.length(queue) > 0;
    });
  } catch (const RunTimeError&) {
    return false;
  }
}

/// Fairness owes nothing to a process that is blocked again and again, and taking a send early can keep a
/// receiver from ever being seen blocked. That needs a second receiver to take the messages away: if there is
/// just one, and it never moves, the sends come to an end. The same goes for a receive and two senders.
bool AmpleChooser::wakes_rivals(std::uint32_t pid) {
  const Footprint& wakes = independence_.details[codes_[pid]].wakes;
  if (wakes == Footprint{}) return false;
  const Objects ends = wakes.fixed.writes | selected_access(wakes, pid).writes;
  Objects used;
  for (std::uint32_t other = 0; other < processes_; ++other) {
    machine().touch(machine().frame(other), system_.layout.code.bytes());
    const Footprint& future = independence_.details[codes_[other]].future;
    const Objects own = ends & (future.fixed.writes | selected_access(future, other).writes);
    if ((used & own).any()) return true;
    used |= own;
  }
  return false;
}

bool AmpleChooser::is_ample(std::uint32_t pid) {
  const Independence::Detail& own = independence_.details[codes_[pid]];
  if (own.is_local) return true;
  // Most candidates fail this test, which needs no look at the variables.
  for (std::uint32_t other = 0; other < processes_; ++other)
    if (other != pid && own.now.fixed.conflicts_with(independence_.details[codes_[other]].future.fixed))
      return false;
  if (own.uses_channels && !channels_are_decided(pid)) return false;
  Access now = selected_access(own.now, pid);
  now |= own.now.fixed;
  for (std::uint32_t other = 0; other < processes_; ++other)
    if (other != pid && conflicts(now, pid, other)) return false;
  return !own.uses_channels || !wakes_rivals(pid);
}

bool AmpleChooser::conflicts(const Access& now, std::uint32_t pid, std::uint32_t other) {
  const Independence::Detail& rival = independence_.details[codes_[other]];
  // Only a younger process can be removed, with its channels, before this one moves.
  return now.conflicts_with(rival.future.fixed) ||
         (other > pid && rival.owns_channels && now.reads[local_channels_object]) ||
         (rival.future.selected != 0 && now.conflicts_with(selected_access(rival.future, other)));
}

bool AmpleChooser::is_candidate(StateView state, std::uint32_t pid) {
  open(state);
  return processes_ > 1 && briefs_[codes_[pid]].is_candidate;
}

bool AmpleChooser::vetoes(StateView state, std::uint32_t pid, std::uint32_t other) {
  open(state);
  const Independence::Detail& own = independence_.details[codes_[pid]];
  if (own.is_local) return false;
  if (other == pid) return own.uses_channels && (!channels_are_decided(pid) || wakes_rivals(pid));
  machine().touch(machine().frame(other), system_.layout.code.bytes());
  Access now = selected_access(own.now, pid);
  now |= own.now.fixed;
  return conflicts(now, pid, other);
}

}  // namespace trawl::promela
