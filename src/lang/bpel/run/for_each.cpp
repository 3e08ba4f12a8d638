// `forEach`, in turn or in parallel (WS-BPEL 2.0, 11.7). Its `operand` is one of these, or `counting` and the
// number of branches that must still complete.

#include "lang/bpel/run/execution.hpp"

namespace trawl::bpel {
namespace {

constexpr std::uint32_t unevaluated = 0, unconditional = 1, counting = 2;

}  // namespace

bool Execution::step_for_each(ActivityId id) {
  const Activity& loop = at(id);
  Running& state = running(id);
  if (state.operand == unevaluated) {
    state = {Phase::ready, unconditional, store_.count(loop.conditions[0]), store_.count(loop.conditions[1])};
    if (loop.conditions.size() > 2) {
      const std::int64_t branches = store_.count(loop.conditions[2]);
      if (branches > std::max<std::int64_t>(state.last - state.next + 1, 0))
        throw standard_fault("invalidBranchCondition");
      if (branches > UINT32_MAX - counting) throw Outgrown();
      state.operand = counting + static_cast<std::uint32_t>(branches);
    }
  }
  if (state.next > state.last) {
    finish(id);
    return true;
  }
  if (loop.is_concurrent && state.last - state.next >= std::ssize(loop.children)) return leave_out();
  for (const ActivityId lane : loop.children) {
    if (state.next > state.last) break;
    own_.values[at(lane).first_variable] = {{"", xml::wrapped(root_name({}), std::to_string(state.next++))}};
    descend(id, lane);
  }
  if (loop.is_concurrent) state.next = state.last = 0;
  return true;
}

void Execution::after_branch(ActivityId id, bool has_succeeded) {
  const Activity& loop = at(id);
  Running& state = running(id);
  const std::int64_t left =
      loop.is_concurrent ? std::ranges::count_if(
                               loop.children, [this](ActivityId lane) { return own_.active.contains(lane); })
                         : state.last - state.next + 1;
  if (state.operand > counting && (has_succeeded || !loop.counts_only_successes)) --state.operand;
  if (state.operand == counting || (loop.is_concurrent && left == 0 && state.operand == unconditional)) {
    state = {Phase::closing};
    for (const ActivityId lane : loop.children)
      if (own_.active.contains(lane) && !has_begun(lane)) take_variables(lane);
    terminate(id + 1, loop.end);
  } else if (state.operand > counting && state.operand - counting > left) {
    raise(id, standard_fault("completionConditionFailure"));
  } else if (!loop.is_concurrent) {
    state.phase = Phase::ready;
  }
}

}  // namespace trawl::bpel
