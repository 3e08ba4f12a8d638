#include "lang/promela/lower/instances.hpp"

#include <vector>

namespace trawl::promela {
namespace {

bool is_on_cycle(const Program& program, Id step) {
  std::vector<bool> seen(program.points.size());
  for (std::vector<Id> pending{program.steps[step].target}; !pending.empty();) {
    const Id point = pending.back();
    pending.pop_back();
    if (point == none || seen[point]) continue;
    seen[point] = true;
    for (const Option& option : program.points[point].options) {
      if (option.step == step) return true;
      pending.push_back(program.steps[option.step].target);
    }
  }
  return false;
}

}  // namespace

bool may_start_twice(const Program& program, Id proctype) {
  // It starts once if a single `run` starts it, outside any loop, in a proctype that starts once itself.
  for (std::size_t generation = 0; generation < program.proctypes.size(); ++generation) {
    std::vector<Id> runs;
    for (Id id = 0; id < program.steps.size(); ++id)
      if (const Step& step = program.steps[id]; step.spawn && step.spawn->proctype == proctype)
        runs.push_back(id);
    if (program.proctypes[proctype].instances + runs.size() > 1) return true;
    if (runs.empty()) return false;
    if (is_on_cycle(program, runs.front())) return true;
    proctype = program.steps[runs.front()].proctype;
  }
  return false;
}

}  // namespace trawl::promela
