#include "lang/promela/reduce/ample.hpp"

#include <algorithm>
#include <bit>

#include "lang/promela/ir/transitions.hpp"
#include "lang/promela/reduce/footprint.hpp"

namespace trawl::promela {

struct Independence {
  struct Brief {
    std::uint32_t frame_size = 0;
    bool is_candidate = false;
  };
  struct Detail {
    Footprint now;  ///< of every step that a transition from here may take
    Footprint future;
    Id proctype = none;
    bool is_local = false;
    bool uses_channels = false;
    bool owns_channels = false;
    bool may_fail = false;
  };
  /// Both by code.
  std::vector<Brief> briefs;
  std::vector<Detail> details;
  Footprints footprints;
};

namespace {

class IndependenceFinder {
 public:
  explicit IndependenceFinder(const System& system)
      : system_(system), program_(system.program), seen_(program_.points.size(), none) {
    result_.footprints = find_footprints(system);
  }

  Independence find() {
    const std::vector<bool> resting = resting_points(program_);
    for (const Id id : system_.layout.points) {
      const Proctype& owner = program_.proctypes[program_.points[id].proctype];
      Independence::Detail detail{.future = result_.footprints.futures[id],
                                  .proctype = program_.points[id].proctype,
                                  .owns_channels = !owner.channels.empty()};
      const bool is_candidate =
          resting[id] && owner.kind == Proctype::Kind::process && add_transitions(id, detail);
      result_.briefs.push_back({owner.frame_size, is_candidate});
      result_.details.push_back(detail);
    }
    drop_hopeless_candidates();
    if (system_.request.cycles) break_cycles();
    return std::move(result_);
  }

 private:
  /// `start`, and the points after it for which `goes_on(step)` is true.
  template <class GoesOn>
  std::vector<Id> points_from(Id start, const GoesOn& goes_on) {
    std::vector<Id> found = {start};
    seen_[start] = ++searches_;
    for (std::size_t i = 0; i < found.size(); ++i) {
      for (const Option& option : program_.points[found[i]].options) {
        const Step& step = program_.steps[option.step];
        if (step.target != none && goes_on(step) && std::exchange(seen_[step.target], searches_) != searches_)
          found.push_back(step.target);
      }
    }
    return found;
  }

  /// Returns false if the transitions from this point are never an ample set.
  bool add_transitions(Id start, Independence::Detail& detail) {
    detail.is_local = true;
    for (const Id id : points_from(start, [](const Step& step) { return step.then != Step::Then::anyone; })) {
      for (const Option& option : program_.points[id].options) {
        const Step& step = program_.steps[option.step];
        const Footprints::OfStep& footprint = result_.footprints.steps[option.step];
        // Whether a channel variable holds a rendezvous channel is checked in the state, for first steps
        // only.
        const bool shakes_hands =
            program_.may_shake_hands(step) &&
            (footprint.is_sensitive || program_.known_type(step.channel, step.proctype) != nullptr);
        if (footprint.is_visible || shakes_hands) return false;
        detail.now |= footprint.now;
        detail.is_local = detail.is_local && footprint.is_local;
        detail.may_fail = detail.may_fail || can_fail(step) || step.then == Step::Then::d_step ||
                          program_.points[start].may_loop || program_.proctypes[step.proctype].deterministic;
        detail.uses_channels = detail.uses_channels || step.uses_channel();
      }
    }
    return true;
  }

  /// Trying a candidate costs time in every state. One that conflicts with what a process that never ends can
  /// do from most of its points would seldom succeed.
  void drop_hopeless_candidates() {
    for (Id rival = 0; rival < program_.proctypes.size(); ++rival) {
      const Proctype& proctype = program_.proctypes[rival];
      if (proctype.unused || proctype.end != none || proctype.kind != Proctype::Kind::process) continue;
      const Access usual = usual_future(rival);
      for (std::size_t code = 0; code < result_.details.size(); ++code) {
        const Independence::Detail& detail = result_.details[code];
        if ((detail.proctype != rival || proctype.instances > 1) && detail.now.fixed.conflicts_with(usual))
          result_.briefs[code].is_candidate = false;
      }
    }
  }

  [[nodiscard]] Access usual_future(Id proctype) const {
    std::vector<const Access*> futures;
    for (const Independence::Detail& detail : result_.details)
      if (detail.proctype == proctype) futures.push_back(&detail.future.fixed);
    Access usual;
    for (std::size_t bit = 0; bit < usual.reads.size(); ++bit) {
      const auto mostly = [&](Objects Access::*kind) {
        return 4 * static_cast<std::size_t>(std::ranges::count_if(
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
    Graph next(result_.briefs.size());
    for (std::size_t code = 0; code < next.size(); ++code) {
      if (!result_.briefs[code].is_candidate) continue;
      const auto passes = [&](const Step& step) {
        return step.then != Step::Then::anyone || program_.points[step.target].transient;
      };
      for (const Id id : points_from(system_.layout.points[code], passes)) {
        for (const Option& option : program_.points[id].options) {
          const Id target = program_.steps[option.step].target;
          if (target != none && program_.points[target].code != none)
            next[code].push_back(program_.points[target].code);
        }
      }
    }
    const std::vector<bool> breakers = cycle_breakers(next);
    for (std::size_t code = 0; code < next.size(); ++code)
      if (breakers[code]) result_.briefs[code].is_candidate = false;
  }

  const System& system_;
  const Program& program_;
  Independence result_;
  std::vector<Id> seen_;
  Id searches_ = 0;
};

}  // namespace

std::shared_ptr<const Independence> find_independence(const System& system) {
  auto found = std::make_shared<const Independence>(IndependenceFinder(system).find());
  return std::ranges::any_of(found->briefs, &Independence::Brief::is_candidate) ? found : nullptr;
}

std::uint32_t AmpleChooser::first(StateView state) {
  state_ = state;
  opened_ = false;
  std::uint32_t pid = 0;
  std::uint32_t found = 0;
  const Scalar width = system_.layout.code;
  for (std::size_t frame = system_.layout.globals_size; frame < state.size(); ++pid) {
    const auto code = static_cast<std::uint32_t>(read_scalar(state.data() + frame, width));
    const Independence::Brief brief = independence_.briefs[code];
    codes_[pid] = code;
    candidates_[found] = static_cast<std::uint8_t>(pid);
    found += brief.is_candidate ? 1 : 0;
    frame += brief.frame_size;
  }
  processes_ = pid;
  untried_ = pid > 1 ? found : 0;
  return next();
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
  const std::vector<Selected>& all =
      independence_.footprints.selected[independence_.details[codes_[pid]].proctype];
  Access access;
  for (std::uint64_t bits = footprint.selected; bits != 0; bits &= bits - 1) {
    const Selected& selected = all[static_cast<std::size_t>(std::countr_zero(bits))];
    try {
      const auto value = static_cast<std::uint32_t>(machine().evaluate(selected.selector, pid));
      access |= value < selected.by_value.size() ? selected.by_value[value] : selected.any;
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
      if (!step.uses_channel() || independence_.footprints.steps[option.step].is_sensitive) return true;
      const Queue queue = machine_.queue(machine_.evaluate(step.channel, pid));
      return step.kind == Step::Kind::send ? machine_.length(queue) < queue.type->capacity
                                           : machine_.length(queue) > 0;
    });
  } catch (const RunTimeError&) {
    return false;
  }
}

bool AmpleChooser::is_ample(std::uint32_t pid) {
  const Independence::Detail& own = independence_.details[codes_[pid]];
  if (own.is_local) return true;
  const auto conflicts = [&](const auto& test) {
    for (std::uint32_t other = 0; other < processes_; ++other)
      if (other != pid && test(independence_.details[codes_[other]], other)) return true;
    return false;
  };
  Access now = own.now.fixed;
  const auto with_fixed = [&](const Independence::Detail& other, std::uint32_t) {
    return now.conflicts_with(other.future.fixed);
  };
  if (conflicts(with_fixed) || (own.uses_channels && !channels_are_decided(pid))) return false;
  if (own.now.selected != 0) {
    now |= selected_access(own.now, pid);
    if (conflicts(with_fixed)) return false;
  }
  return !conflicts([&](const Independence::Detail& other, std::uint32_t other_pid) {
    // Only a younger process can be removed, with its channels, before this one moves.
    return (other_pid > pid && other.owns_channels && now.reads[local_channels_object]) ||
           (other.future.selected != 0 && now.conflicts_with(selected_access(other.future, other_pid)));
  });
}

}  // namespace trawl::promela
