#include "lang/promela/ir/transitions.hpp"

#include <algorithm>

namespace trawl::promela {
namespace {

/// Generated code recurses along a transition, so longer ones need the care that loops get.
constexpr std::size_t longest_plain_transition = 500;

Id node_of_point(const Program& program, Id point) { return static_cast<Id>(program.steps.size()) + point; }

/// A d_step never branches and has a check of its own for loops, so its points become one node that leads to
/// the steps that leave it.
Graph without_d_step_loops(const Program& program, Graph graph) {
  for (Id id = 0; id < program.points.size(); ++id)
    if (program.points[id].in_d_step()) graph[node_of_point(program, id)].clear();
  for (Id id = 0; id < program.points.size(); ++id) {
    const Point& point = program.points[id];
    if (!point.in_d_step()) continue;
    if (id != point.d_step) graph[node_of_point(program, id)].push_back(node_of_point(program, point.d_step));
    for (const Option& option : point.options)
      if (program.steps[option.step].then != Step::Then::d_step)
        graph[node_of_point(program, point.d_step)].push_back(option.step);
  }
  return graph;
}

std::vector<bool> points_of(const Program& program, const std::vector<bool>& nodes) {
  const auto first = nodes.begin() + static_cast<std::ptrdiff_t>(program.steps.size());
  return {first, first + static_cast<std::ptrdiff_t>(program.points.size())};
}

}  // namespace

bool may_block(const Step& step) {
  return !step.guard.is_true() || step.uses_channel() || step.kind == Step::Kind::removal;
}

bool can_fail(const Step& step) {
  bool fallible = step.uses_channel() || step.spawn || step.kind == Step::Kind::set_priority ||
                  step.kind == Step::Kind::c_code;
  for_each_expr(step, [&](const Expr& expr, Use) { fallible = fallible || can_fail(expr); });
  return fallible;
}

std::vector<bool> resting_points(const Program& program) {
  std::vector<bool> resting(program.points.size());
  for (const Proctype& proctype : program.proctypes) resting[proctype.start] = true;
  std::vector<bool> never_blocks;
  for (const Point& point : program.points)
    never_blocks.push_back(std::ranges::any_of(
        point.options, [&](const Option& option) { return !may_block(program.steps[option.step]); }));
  for (const Step& step : program.steps) {
    if (step.target == none || step.then == Step::Then::d_step) continue;
    const bool goes_on = step.then == Step::Then::atomic && !program.has_priorities &&
                         program.proctypes[step.proctype].provided.is_true() &&
                         !(step.kind == Step::Kind::send && program.may_shake_hands(step)) &&
                         never_blocks[step.target];
    if (!goes_on) resting[step.target] = true;
  }
  return resting;
}

Graph continuations(const Program& program) {
  // After the points: a node for all receives, one for those on unknown channels, and one per global channel.
  const Id any_receive = node_of_point(program, static_cast<Id>(program.points.size()));
  const Id unknown_receive = any_receive + 1;
  Graph graph(unknown_receive + 1 + program.channels.size());
  for (Id id = 0; id < program.points.size(); ++id)
    for (const Option& option : program.points[id].options)
      graph[node_of_point(program, id)].push_back(option.step);

  for (Id id = 0; id < program.steps.size(); ++id) {
    const Step& step = program.steps[id];
    if (step.target == none) continue;
    const bool shakes =
        program.may_shake_hands(step) && program.proctypes[step.proctype].kind == Proctype::Kind::process;
    const bool known = shakes && program.known_type(step.channel, step.proctype) != nullptr;
    const Id channel =
        known && step.channel.is_constant() ? unknown_receive + static_cast<Id>(step.channel.value) : none;
    if (step.then != Step::Then::anyone && !(known && step.kind == Step::Kind::send))
      graph[id].push_back(node_of_point(program, step.target));
    if (shakes && step.kind == Step::Kind::receive) {
      graph[any_receive].push_back(id);
      graph[channel == none ? unknown_receive : channel].push_back(id);
    } else if (shakes) {
      graph[id].push_back(channel == none ? any_receive : channel);
      graph[id].push_back(unknown_receive);
    }
  }
  // A receive on a rendezvous channel never starts anything.
  for (Id id = 0; id < program.points.size(); ++id)
    std::erase_if(graph[node_of_point(program, id)], [&](Id option) {
      const Step& step = program.steps[option];
      const ChannelType* const type =
          step.kind == Step::Kind::receive ? program.known_type(step.channel, step.proctype) : nullptr;
      return type != nullptr && type->capacity == 0;
    });
  return graph;
}

std::vector<bool> points_leading_to(const Program& program, const std::function<bool(const Step&)>& wanted) {
  const Graph graph = continuations(program);
  std::vector<bool> marked(graph.size());
  for (Id id = 0; id < program.steps.size(); ++id) marked[id] = wanted(program.steps[id]);
  mark_predecessors(graph, marked);
  return points_of(program, marked);
}

void find_loops(Program& program) {
  // Without an atomic or a d_step, a transition is at most one handshake.
  if (std::ranges::all_of(program.steps, [](const Step& step) { return step.then == Step::Then::anyone; }))
    return;
  const Graph graph = without_d_step_loops(program, continuations(program));
  std::vector<bool> looping(graph.size());
  std::vector<std::size_t> length(graph.size());
  search_depth_first(
      graph, [&](Id target) { looping[target] = true; },
      [&](Id node) {
        for (const Id target : graph[node]) length[node] = std::max(length[node], length[target] + 1);
        if (length[node] > 2 * longest_plain_transition) looping[node] = true;
      });
  mark_predecessors(graph, looping);
  for (Id id = 0; id < program.points.size(); ++id)
    program.points[id].may_loop = looping[node_of_point(program, id)];
}

bool never_moves_alone(const Program& program, const Point& point) {
  return !can_fail(program.proctypes[point.proctype].provided) &&
         std::ranges::all_of(point.options, [&](const Option& option) {
           const Step& step = program.steps[option.step];
           const ChannelType* const type =
               step.kind == Step::Kind::receive ? program.known_type(step.channel, step.proctype) : nullptr;
           return step.guard == constant(0) ||
                  (type != nullptr && type->capacity == 0 && !step.keeps_message);
         });
}

}  // namespace trawl::promela
