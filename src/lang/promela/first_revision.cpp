// Where none of these cases applies, a search stores the same states and takes the same edges as in a
// checkpoint of revision 1, which can therefore go on.
#include "lang/promela/first_revision.hpp"

#include <algorithm>

#include "lang/promela/ir/inner_cycles.hpp"
#include "lang/promela/run/system.hpp"

namespace trawl::promela {
namespace {

bool may_use_revived_channel(const Program& program) {
  const bool creates_channels = std::ranges::any_of(program.steps, [&](const Step& step) {
    return step.spawn && !program.proctypes[step.spawn->proctype].channels.empty();
  });
  const auto may_be_foreign = [&](const Expr& channel) {
    return channel.op != Op::own_channel && program.known_type(channel, none) == nullptr;
  };
  bool uses_foreign = std::ranges::any_of(
      program.steps, [&](const Step& step) { return step.uses_channel() && may_be_foreign(step.channel); });
  for_each_expr(program, [&](const Expr& whole, Use) {
    uses_foreign = uses_foreign || any_node(whole, [&](const Expr& node) {
                     return (node.op == Op::length || node.op == Op::full || node.op == Op::poll) &&
                            may_be_foreign(node.operands[0]);
                   });
  });
  return creates_channels && uses_foreign;
}

}  // namespace

std::string flaw_of_first_revision(const Program& program, const Request& request) {
  Request unreduced = request;
  unreduced.reductions = {};
  const System system = prepare(program, unreduced);
  if ((system.counts_endless_runs() || system.observes()) && !steps_on_inner_cycles(system.program).empty())
    return "left out runs through an atomic sequence that has a cycle";
  if (request.reductions.merging && request.fair && system.has_timeout)
    return "merged statements, which is unsound with fairness and timeout";
  if (request.reductions.partial_order && may_use_revived_channel(system.program))
    return "took `run` to be independent of the use of another process's channel";
  if (program.has_c() && std::ranges::any_of(program.variables, &Var::hidden))
    return "left out hidden variables that embedded C may read";
  return {};
}

}  // namespace trawl::promela
