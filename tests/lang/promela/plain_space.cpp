#include "lang/promela/plain_space.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lang/promela/reduce/starts.hpp"
#include "lang/promela/run/inside.hpp"
#include "logic/conditions.hpp"

namespace trawl::promela::testing {

PlainSpace::PlainSpace(const System& system, const System& analysed)
    : system_(system), analysed_(analysed), stepper_(system, nullptr, nullptr), machine_(system) {
  keeps_pid_.assign(system.program.proctypes.size(), true);
  if (!has_fixed_pids(system.program))
    for (const Step& step : system.program.steps)
      if (starts_process(step)) keeps_pid_[step.spawn->proctype] = false;
  Successors start;
  stepper_.initial_states(start);
  if (start.edges()[0].has_target()) id_of(start.target(start.edges()[0]), none, nullptr);
}

bool PlainSpace::is_inside(Id id) const {
  return static_cast<bool>(inside_of(system_.layout, state(id).data()));
}

std::uint32_t PlainSpace::processes(Id id) {
  machine_.open(state(id));
  return machine_.processes();
}

State PlainSpace::without_remains(Id id) {
  const StateView bytes = state(id);
  if (is_inside(id)) return {bytes.begin(), bytes.end()};
  const Program& program = analysed_.program;
  const bool renumbers = std::ranges::any_of(program.points, [&](const Point& point) {
    return point.vanishes && !program.proctypes[point.proctype].channels.empty();
  });
  machine_.open(bytes);
  State kept;
  const auto keep = [&](std::uint32_t offset, std::uint32_t size) {
    kept.insert(kept.end(), bytes.begin() + offset, bytes.begin() + offset + size);
  };
  std::vector<std::uint32_t> met;
  const auto renumbered = [&](std::uint32_t number) {
    if (number <= program.channels.size() || number > machine_.channels_before(machine_.processes()))
      return static_cast<std::byte>(number);
    if (std::ranges::count(met, number) == 0) met.push_back(number);
    return static_cast<std::byte>(255 - (std::ranges::find(met, number) - met.begin()));
  };

  keep(0, system_.layout.globals_size);
  for (std::uint32_t pid = 0; pid < machine_.processes(); ++pid) {
    if (program.points[machine_.point_id(pid)].vanishes) continue;
    if (keeps_pid_[machine_.proctype_id(pid)]) kept.push_back(static_cast<std::byte>(pid));
    const std::size_t frame = kept.size();
    keep(machine_.frame(pid), machine_.proctype(pid).frame_size);
    for (const Var& var : program.variables) {
      if (!renumbers || var.owner != machine_.proctype_id(pid) || var.elided) continue;
      for (const Leaf& leaf : leaves(program, var.type, ""))
        if (std::byte& value = kept[frame + var.offset + leaf.offset];
            leaf.scalar.meaning == Scalar::Meaning::channel)
          value = renumbered(static_cast<std::uint32_t>(value));
    }
    for (std::uint32_t own = machine_.channels_before(pid);
         renumbers && own < machine_.channels_before(pid + 1);)
      kept.push_back(renumbered(++own));
  }
  for (const std::uint32_t number : met) {
    const Queue queue = machine_.queue(static_cast<std::int32_t>(number));
    keep(queue.offset, queue.type->size());
  }
  return kept;
}

std::vector<std::uint64_t> PlainSpace::atoms(Id id) {
  std::vector<std::uint64_t> values(logic::words_for(system_.program.atoms.size()));
  if (!stepper_.evaluate(state(id), values)) values.clear();
  return values;
}

const std::deque<Transition>& PlainSpace::from(Id id) {
  Node& node = nodes_[id];
  if (std::exchange(node.is_expanded, true)) return node.transitions;
  stepper_.interpreter().listen(
      [&, existing = processes(id)](const Run& run, std::span<const Happening> happenings) {
        node.transitions.push_back(named(run, happenings, existing));
      });
  Successors out;
  stepper_.expand(state(id), out);
  stepper_.interpreter().listen(nullptr);
  for (std::size_t i = 0; i < out.size(); ++i) {
    const Edge& edge = out.edges()[i];
    Transition& made = node.transitions[i];
    made.pid = edge.initiator;
    made.actors = edge.actors;
    made.flags = edge.flags;
    made.has_events = edge.events_size != 0;
    if (!edge.has_target()) continue;
    made.target = id_of(out.target(edge), id, &made);
    made.stays_inside = is_inside(made.target);
  }
  return node.transitions;
}

std::vector<const Transition*> PlainSpace::of_process(Id id, std::uint32_t pid) {
  std::vector<const Transition*> own;
  for (const Transition& transition : from(id))
    if (transition.pid == pid && (transition.flags & edge_flag::timeout) == 0) own.push_back(&transition);
  return own;
}

const Transition* PlainSpace::find(Id id, const Transition& like) {
  const std::deque<Transition>& all = from(id);
  const auto same = std::ranges::find(all, like.name, &Transition::name);
  return same == all.end() ? nullptr : &*same;
}

std::set<std::uint32_t> PlainSpace::others_able(Id id, std::uint32_t pid) {
  std::set<std::uint32_t> able;
  for (const Transition& transition : from(id))
    if (transition.pid != pid) able.insert(transition.pid);
  return able;
}

void PlainSpace::fail(Id id, std::string_view what, const Transition& first, const Transition* second) const {
  std::string way;
  for (; nodes_[id].parent != none; id = nodes_[id].parent)
    way.insert(0, "\n    " + nodes_[id].arrival->name);
  throw UnsoundReduction(fmt::format("{}:\n    {}{}\n  in the state after:{}", what, first.name,
                                     second == nullptr ? "" : "\n    " + second->name, way));
}

Id PlainSpace::id_of(StateView state, Id parent, const Transition* arrival) {
  const auto [entry, is_new] = ids_.emplace(State(state.begin(), state.end()), static_cast<Id>(size()));
  if (is_new) nodes_.push_back({&entry->first, parent, arrival});
  return entry->second;
}

Transition PlainSpace::named(const Run& run, std::span<const Happening> happenings,
                             std::uint32_t processes) const {
  Transition made;
  for (const Happening& happening : happenings) {
    const Step& step = *happening.step;
    // Which of two processes that finish takes the other along depends on their order.
    if (step.kind == Step::Kind::removal && happening.merged) continue;
    made.is_removal = step.kind == Step::Kind::removal;
    std::string text =
        fmt::format(" line {} #{} `{}`", step.place.line, &step - system_.program.steps.data(), step.text);
    for (const std::int32_t field : happening.message) text += fmt::format(" {}", field);
    made.name_without_pids += text + happening.output;
    made.name += fmt::format("{}({}){}; ", system_.program.proctypes[step.proctype].name,
                             happening.pid < processes ? std::to_string(happening.pid) : "new", text);
  }
  made.name += fmt::format("flags {}", run.flags);
  made.name_without_pids += fmt::format(" flags {}", run.flags);
  return made;
}

}  // namespace trawl::promela::testing
