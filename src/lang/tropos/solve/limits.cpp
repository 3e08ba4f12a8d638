// Instances and fulfilment only grow, and constants are set once. So each scenario settles in a limit, and
// much of a temporal formula can be said of one state and that limit alone.

#include "lang/tropos/solve/circuit.hpp"

namespace trawl::tropos {

LimitReasoning::LimitReasoning(const Problem& problem, Circuit& circuit, std::vector<Wire> now)
    : terms_(problem.world.terms),
      circuit_(circuit),
      now_(std::move(now)),
      limit_(circuit.fresh(now_.size())),
      known_(terms_.size()) {
  for (Bit bit = 0; bit < now_.size(); ++bit)
    if (terms_.never_falls(bit)) circuit.require({-now_[bit], limit_[bit]});
  for (const auto* const list : {&problem.constraints, &problem.lemmas})
    for (const Node node : *list)
      for (const Mode mode : {at, often}) circuit.require({consequence(node, mode)});
}

Wire LimitReasoning::consequence(Node node, Mode mode) {
  using Op = Terms::Op;
  if (known_[node][mode] != 0) return known_[node][mode];
  const Terms::Entry& entry = terms_[node];
  const auto work_out = [&]() -> Wire {
    switch (entry.op) {
      case Op::truth:
      case Op::falsity:
        return entry.op == Op::truth ? Circuit::on : Circuit::off;
      case Op::set:
      case Op::clear: {
        const bool lasts = terms_.never_falls(entry.a) && (entry.op == Op::set || mode == often);
        if (mode != at && !lasts) return Circuit::on;
        return (entry.op == Op::set ? 1 : -1) * (mode <= held ? now_ : limit_)[entry.a];
      }
      case Op::both:
      case Op::either: {
        const Wire first = consequence(entry.a, mode), second = consequence(entry.b, mode);
        return entry.op == Op::both ? circuit_.both(first, second) : circuit_.either(first, second);
      }
      case Op::until:
      case Op::next:
        return consequence(entry.op == Op::next ? entry.a : entry.b, mode == often ? often : any);
      case Op::release:
        if (entry.a == Terms::no) {
          const Wire in_the_limit = consequence(entry.b, often);
          return mode <= held ? circuit_.both(consequence(entry.b, at), in_the_limit) : in_the_limit;
        }
        [[fallthrough]];
      case Op::trigger:
        return consequence(entry.b, mode);
      case Op::since:
        return consequence(entry.b, mode <= held ? held : any);
      case Op::previous:
      case Op::weak_previous:
        break;
    }
    return mode == often ? consequence(entry.a, often) : Circuit::on;
  };
  return known_[node][mode] = work_out();
}

bool refuted_by_snapshot(const Problem& problem, Node goal, const GiveUp& give_up) {
  Circuit circuit(give_up);
  if (circuit.has_given_up()) return false;
  LimitReasoning limits(problem, circuit, circuit.fresh(problem.world.terms.bits()));
  return circuit.solve({limits.consequence(goal, LimitReasoning::at)}) == false;
}

}  // namespace trawl::tropos
