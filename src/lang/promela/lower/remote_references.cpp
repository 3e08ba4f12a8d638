#include "lang/promela/lower/remote_references.hpp"

#include <fmt/core.h>

#include <algorithm>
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

/// The initial processes take their pids in the order of the text. One that `run` starts may get any but 0.
bool may_have_pid(const Program& program, Id proctype, std::int32_t pid) {
  std::int64_t first = 0;
  for (Id id = 0; id < proctype; ++id) first += program.proctypes[id].instances;
  if (pid >= first && pid < first + program.proctypes[proctype].instances) return true;
  return pid > 0 && std::ranges::any_of(program.steps, [&](const Step& step) {
           return step.spawn && step.spawn->proctype == proctype;
         });
}

}  // namespace

void warn_of_remote_references(LowerContext& context) {
  for (const auto& [proctype, references] : context.remote_references) {
    const std::string& name = context.program.proctypes[proctype].name;
    const bool may_be_several = may_start_twice(context.program, proctype);
    for (const auto& [pid, where] : references) {
      if (pid && !may_have_pid(context.program, proctype, *pid))
        context.warn(where, fmt::format("process {} is never a {}, so this is always 0", *pid, name),
                     "the number in brackets is a pid, and pids count the processes of all proctypes");
      if (!pid && may_be_several)
        context.warn(where,
                     fmt::format("there may be several processes {}, and as in SPIN this sees only the one "
                                 "with the lowest pid",
                                 name),
                     fmt::format("name each one that is meant by its pid, as in {}[1]@label", name));
    }
  }
}

}  // namespace trawl::promela
