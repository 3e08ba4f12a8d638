#include "lang/promela/symmetry/roster.hpp"

#include <algorithm>

#include "lang/promela/ir/transitions.hpp"
#include "lang/promela/run/interpreter.hpp"
#include "lang/promela/symmetry/obstacle.hpp"
#include "trawl/stop_token.hpp"

namespace trawl::promela::symmetry {
namespace {

/// Enough for a loop that starts the most processes that there can be, and over in milliseconds.
constexpr std::size_t most_setup_edges = 4000;
/// A long transition asks for leave to go on every few thousand steps.
constexpr std::size_t most_setup_reprieves = 8;

Graph control_flow(const Program& program) {
  Graph next(program.points.size());
  for (Id id = 0; id < next.size(); ++id)
    for (const Option& option : program.points[id].options)
      if (const Id target = program.steps[option.step].target; target != none) next[id].push_back(target);
  return next;
}

std::vector<bool> points_before_a_run(const Program& program, const Graph& flow) {
  std::vector<bool> before;
  for (const Point& point : program.points)
    before.push_back(std::ranges::any_of(point.options, [&](const Option& option) {
      return static_cast<bool>(program.steps[option.step].spawn);
    }));
  mark_predecessors(flow, before);
  return before;
}

/// Takes first edges, of the processes that may still start others if they have any.
class Setup {
 public:
  Setup(const System& system, const std::vector<bool>& before_run)
      : before_run_(before_run),
        coverage_(system.program.steps.size()),
        interpreter_(system, coverage_),
        edges_(16, 1024, [this](Successors&) { keep_first(); }) {}

  std::optional<State> run() {
    std::size_t reprieves = 0;
    const StopToken token([&] { return ++reprieves > most_setup_reprieves; });
    interpreter_.initial_state(edges_);
    keep_first();
    while (next_ && edges_seen_ < most_setup_edges && reprieves <= most_setup_reprieves) {
      const State state = *std::exchange(next_, std::nullopt);
      Machine& machine = interpreter_.machine();
      machine.open(state);
      std::vector<std::uint32_t> pids;
      std::vector<std::uint32_t> others;
      for (std::uint32_t pid = 0; pid < machine.processes(); ++pid)
        (before_run_[machine.point_id(pid)] ? pids : others).push_back(pid);
      if (pids.empty()) return state;
      pids.insert(pids.end(), others.rbegin(), others.rend());
      for (std::size_t i = 0; i < pids.size() && !next_; ++i) {
        interpreter_.expand(state, {.only = pids[i]}, edges_);
        keep_first();
      }
    }
    return std::nullopt;
  }

 private:
  void keep_first() {
    for (const Edge& edge : edges_.edges())
      if (!next_ && edge.has_target()) next_.emplace(edges_.target(edge).begin(), edges_.target(edge).end());
    edges_seen_ += edges_.size();
    edges_.clear();
  }

  const std::vector<bool>& before_run_;
  std::vector<std::uint8_t> coverage_;
  Interpreter interpreter_;
  Successors edges_;
  std::optional<State> next_;
  std::size_t edges_seen_ = 0;
};

void list_processes(const System& system, Roster& roster) {
  Machine machine(system);
  machine.open(roster.sample);
  for (const Channel& channel : system.program.channels)
    roster.channels.push_back({none, channel.type, channel.offset});
  for (std::uint32_t pid = 0; pid < machine.processes(); ++pid) {
    roster.processes.push_back({machine.proctype_id(pid), machine.frame(pid), machine.channels_before(pid)});
    for (const Channel& channel : machine.proctype(pid).channels)
      roster.channels.push_back({pid, channel.type, machine.frame(pid) + channel.offset});
  }
}

void mark_settled(const System& system, const Graph& flow, const std::vector<bool>& before_run,
                  Roster& roster) {
  const Program& program = system.program;
  std::vector<bool> present(program.proctypes.size());
  for (const Roster::Process& process : roster.processes) present[process.proctype] = true;
  std::vector<bool>& settled = roster.settled_points = resting_points(program);
  for (Id id = 0; id < settled.size(); ++id) {
    const Id proctype = program.points[id].proctype;
    settled[id] = proctype == system.claim || (settled[id] && present[proctype] && !before_run[id]);
  }
  mark_predecessors(reversed(flow), settled);
  roster.settled_steps.resize(program.steps.size());
  for (Id id = 0; id < settled.size(); ++id)
    if (settled[id])
      for (const Option& option : program.points[id].options) roster.settled_steps[option.step] = true;
}

}  // namespace

std::vector<std::int32_t> Roster::pids_of(Id proctype) const {
  std::vector<std::int32_t> pids;
  for (std::size_t pid = 0; pid < processes.size(); ++pid)
    if (processes[pid].proctype == proctype) pids.push_back(static_cast<std::int32_t>(pid));
  return pids;
}

std::optional<Roster> find_roster(const System& system) {
  const Program& program = system.program;
  const auto run =
      std::ranges::find_if(program.steps, [](const Step& step) { return static_cast<bool>(step.spawn); });
  const bool starts_with_twins =
      std::ranges::any_of(program.proctypes, [](const Proctype& proctype) { return proctype.instances > 1; });
  if (run == program.steps.end() && !starts_with_twins) return std::nullopt;

  const Graph flow = control_flow(program);
  const std::vector<bool> before_run = points_before_a_run(program, flow);
  // A step that is given up here must not appear in the search's notes.
  System trial = system;
  trial.abandoned = std::make_shared<AbandonedSteps>();
  std::optional<State> sample = Setup(trial, before_run).run();
  if (!sample && starts_with_twins && run != program.steps.end())
    throw Obstacle{&run->place, obstacle::late_run};
  if (!sample) return std::nullopt;

  Roster roster{.sample = std::move(*sample)};
  list_processes(system, roster);
  if (std::ranges::none_of(roster.processes, [&](const Roster::Process& process) {
        return roster.pids_of(process.proctype).size() > 1;
      }))
    return std::nullopt;
  mark_settled(system, flow, before_run, roster);
  return roster;
}

}  // namespace trawl::promela::symmetry
