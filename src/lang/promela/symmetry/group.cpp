#include "lang/promela/symmetry/group.hpp"

#include <fmt/core.h>
#include <gmpxx.h>

#include <algorithm>

#include "lang/promela/symmetry/cells.hpp"
#include "lang/promela/symmetry/removal.hpp"

namespace trawl::promela::symmetry {
namespace {

std::string explanation(const Obstacle& obstacle) {
  const Place* const place = obstacle.place;
  return fmt::format("{} {}",
                     place == nullptr ? "the property" : fmt::format("{}:{}", place->file, place->line),
                     obstacle.what);
}

/// What rules symmetry out whatever the steps are; empty if nothing does.
std::string_view excluding_feature(const System& system) {
  const Program& program = system.program;
  if (program.has_c()) return "the model has embedded C";
  if (program.has_last) return "the model uses _last";
  if (program.has_priorities) return "the model uses priorities";
  if (program.trace != none) return "the model has a trace or notrace block";
  if (system.layout.inside != none) return "an atomic sequence may have a cycle";
  if (system.request.events.fair_labels) return "strong fairness is owed to each process in particular";
  if (system.observes() || !system.variables.empty()) return "events or variables are observed";
  if (!system.request.reductions.dead_values) return "dead variables are kept";
  return {};
}

DeadValues dead_values_of(System system) { return forget_dead_values(system); }

class GroupFinder {
 public:
  GroupFinder(const System& system, const Roster& roster, std::vector<std::string>& notes)
      : system_(system),
        program_(system.program),
        roster_(roster),
        notes_(notes),
        dead_(dead_values_of(system)),
        typing_(infer_sorts(system, roster, dead_)),
        members_(find_members(system, roster, typing_)) {}

  std::shared_ptr<const Group> find() {
    auto group = std::make_shared<Group>();
    allow_for_removal(*group);
    const bool is_fair = system_.request.fair || system_.request.actors;
    if (is_fair && !members_.sets.empty()) notes_.emplace_back(symmetry_under_fairness);
    if (is_fair) return nullptr;
    if (!members_.sets.empty()) {
      group->action = action_of(system_, roster_, typing_, dead_, members_.sets);
      describe_states(*group);
      describe_sets(*group);
    }
    for (const NearMiss& miss : members_.misses)
      notes_.push_back(fmt::format("{0}({1}) and {0}({2}) are not interchangeable, since {3}",
                                   name_of(miss.pid), miss.pid, miss.other, explanation(miss.why)));
    return members_.sets.empty() ? nullptr : group;
  }

 private:
  [[nodiscard]] const std::string& name_of(std::int64_t pid) const {
    return program_.proctypes[roster_.processes[static_cast<std::size_t>(pid)].proctype].name;
  }

  /// The lowest member of a set keeps its frame until all are finished, so its removal treats them alike.
  /// Where the removal of those above it matters, the set is dropped.
  void allow_for_removal(Group& group) {
    const std::uint32_t fewest = group.fewest_processes = fewest_processes(program_, roster_);
    group.kept_processes = static_cast<std::uint32_t>(roster_.processes.size());
    std::erase_if(members_.sets, [&](const MemberSet& set) {
      const auto [lowest, highest] = std::ranges::minmax(set.all_pids(typing_));
      if (highest < fewest) return false;
      const std::uint32_t kept = std::max(fewest, static_cast<std::uint32_t>(lowest) + 1);
      const std::optional<Obstacle> obstacle = why_removal_matters(system_, roster_, kept);
      if (obstacle) members_.misses.push_back({set.pids[0], set.pids[1], *obstacle});
      if (!obstacle) group.kept_processes = std::min(group.kept_processes, kept);
      return obstacle.has_value();
    });
    // No stored state has a finished process on top that would have vanished.
    const auto vanishes = [&](const Roster::Process& process) {
      return program_.points[program_.proctypes[process.proctype].end].vanishes;
    };
    while (group.kept_processes > fewest && vanishes(roster_.processes[group.kept_processes - 1]))
      --group.kept_processes;
  }

  void describe_states(Group& group) const {
    group.processes = roster_.processes;
    group.code = system_.layout.code;
    for (const Id point : system_.layout.points)
      group.settled_codes.push_back(roster_.settled_points[point] ? program_.points[point].proctype : none);
    group.has_fixed_processes =
        group.fewest_processes == roster_.processes.size() &&
        std::ranges::none_of(program_.steps, [](const Step& step) { return static_cast<bool>(step.spawn); });
    group.finished.resize(roster_.sample.size());
    for (const Roster::Process& process : std::span(roster_.processes).subspan(group.fewest_processes))
      write_scalar(group.finished.data() + process.offset, group.code,
                   static_cast<std::int32_t>(program_.points[program_.proctypes[process.proctype].end].code));
  }

  void describe_sets(Group& group) const {
    mpz_class order = 1;
    for (const MemberSet& set : members_.sets) {
      order *= mpz_class::factorial(set.pids.size());
      const std::size_t all = roster_.pids_of(set.proctype).size();
      notes_.push_back(fmt::format("symmetry: {}the {} processes {} are interchangeable",
                                   set.pids.size() == all ? "" : fmt::format("{} of ", set.pids.size()), all,
                                   name_of(set.pids[0])));
      for (const MemberSet::Role& role : set.roles)
        for (const Sort counter : typing_.counters)
          group.reorders_turns = group.reorders_turns || typing_.sorts.find(counter).node == role.root;
    }
    group.order = order.get_str();
  }

  const System& system_;
  const Program& program_;
  const Roster& roster_;
  std::vector<std::string>& notes_;
  const DeadValues dead_;
  Typing typing_;
  Members members_;
};

}  // namespace

Inference infer(const System& system) {
  Inference inference;
  const auto rule_out = [&](std::string_view why) {
    inference.notes.push_back(fmt::format("symmetry is off, since {}", why));
  };
  if (const std::string_view feature = excluding_feature(system); !feature.empty()) {
    if (std::ranges::any_of(system.program.proctypes,
                            [](const Proctype& proctype) { return proctype.instances > 1; }))
      rule_out(feature);
    return inference;
  }
  try {
    if (const std::optional<Roster> roster = find_roster(system))
      inference.group = GroupFinder(system, *roster, inference.notes).find();
  } catch (const Obstacle& obstacle) {
    rule_out(explanation(obstacle));
  }
  return inference;
}

}  // namespace trawl::promela::symmetry
