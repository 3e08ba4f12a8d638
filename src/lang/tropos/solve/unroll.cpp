// Bounded model checking (Biere, Cimatti, Clarke and Zhu 1999): the constraints on a chain of states, of
// which the last repeats, become one propositional formula, and a satisfying assignment is a scenario.

#include <algorithm>
#include <utility>

#include "lang/tropos/evaluator.hpp"
#include "lang/tropos/solve/circuit.hpp"

namespace trawl::tropos {
namespace {

/// The formulas on a chain of states, and on so many repeats of the last that their values no longer change.
class Chain {
 public:
  Chain(const Problem& problem, Node goal, std::size_t length, const GiveUp& give_up)
      : circuit(give_up), terms_(problem.world.terms), wires_(terms_.size()) {
    for (std::size_t i = 0; i < length; ++i) states.push_back(circuit.fresh(terms_.bits()));
    std::uint32_t lag = terms_[goal].lag;
    for (const Node node : problem.constraints) lag = std::max(lag, terms_[node].lag);
    last_ = length - 1 + lag;
    std::vector<Wire> reached;
    for (std::size_t at = 0; at <= last_; ++at) {
      for (const Node node : problem.constraints) {
        if (circuit.has_given_up()) return;
        require(node, at);
      }
      reached.push_back(wire(goal, at));
    }
    for (const Node node : problem.fairness) require(node, last_);
    circuit.require(reached);
  }

  Scenario scenario() const {
    Scenario found;
    for (const std::vector<Wire>& state : states) found.states.push_back(circuit.values(state));
    while (found.states.size() > 1 && found.states.back() == found.states.end()[-2]) found.states.pop_back();
    found.loop = found.states.size() - 1;
    return found;
  }

  Circuit circuit;
  std::vector<std::vector<Wire>> states;

 private:
  void require(Node node, std::size_t at) {
    if (terms_[node].op == Terms::Op::both) {
      require(terms_[node].a, at);
      return require(terms_[node].b, at);
    }
    std::vector<Wire> clause;
    gather(node, at, clause);
    circuit.require(clause);
  }

  void gather(Node node, std::size_t at, std::vector<Wire>& clause) {
    if (terms_[node].op != Terms::Op::either) return clause.push_back(wire(node, at));
    gather(terms_[node].a, at, clause);
    gather(terms_[node].b, at, clause);
  }

  Wire wire(Node node, std::size_t at) {
    using Op = Terms::Op;
    const Terms::Entry& entry = terms_[node];
    if (node <= Terms::no) return node == Terms::yes ? Circuit::on : Circuit::off;
    if (entry.op <= Op::clear)
      return (entry.op == Op::set ? 1 : -1) * states[std::min(at, states.size() - 1)][entry.a];
    if (entry.op == Op::next) return wire(entry.a, std::min(at + 1, last_));
    if (entry.op >= Op::previous)
      return at > 0 ? wire(entry.a, at - 1) : entry.op == Op::previous ? Circuit::off : Circuit::on;
    std::vector<Wire>& known = wires_[node];
    known.resize(last_ + 1);
    if (known[at] != 0) return known[at];
    if (entry.op <= Op::either) {
      const Wire first = wire(entry.a, at), second = wire(entry.b, at);
      return known[at] = entry.op == Op::both ? circuit.both(first, second) : circuit.either(first, second);
    }
    // From the end of time that it looks towards, where it is its right side.
    const bool looks_ahead = entry.op <= Op::release;
    for (std::size_t i = 0; i <= last_; ++i) {
      const std::size_t here = looks_ahead ? last_ - i : i;
      const Wire right = wire(entry.b, here), left = wire(entry.a, here);
      const Wire beyond = i == 0 ? 0 : known[looks_ahead ? here + 1 : here - 1];
      known[here] = i == 0 ? right
                    : entry.op == Op::until || entry.op == Op::since
                        ? circuit.either(right, circuit.both(left, beyond))
                        : circuit.both(right, circuit.either(left, beyond));
    }
    return known[at];
  }

  const Terms& terms_;
  std::size_t last_ = 0;
  std::vector<std::vector<Wire>> wires_;
};

}  // namespace

Unrolled unroll(const Problem& problem, Node goal, std::size_t length, const GiveUp& give_up) {
  constexpr std::size_t most_gates = 100'000'000;
  if (length * problem.world.terms.size() > most_gates) return {};
  Chain chain(problem, goal, length, give_up);
  const std::optional<bool> found = chain.circuit.solve();
  return {found.has_value(), found == true ? std::optional(chain.scenario()) : std::nullopt};
}

Scenario spread_out(const Problem& problem, Node goal, Scenario scenario, const GiveUp& give_up) {
  constexpr int most_conflicts = 5'000;
  constexpr std::size_t longest = 100;
  const Terms& terms = problem.world.terms;
  std::vector<Node> events;  // those that no process brings about
  for (ClassId id = 0; id < problem.world.instances.size(); ++id)
    for (std::size_t slot = 0; const Instance& instance : problem.world.instances[id]) {
      if (!problem.excuses.contains({id, slot++}) && (!problem.is_implemented(id) || id == problem.task))
        events.push_back(instance.exists);
      if (instance.fulfilled != Terms::no && !problem.is_implemented(id))
        events.push_back(instance.fulfilled);
    }
  const auto happens = [&](Node event) -> bool { return scenario.states.back()[terms[event].a]; };
  const std::size_t length =
      scenario.states.size() + static_cast<std::size_t>(std::ranges::count_if(events, happens));
  if (length > longest) return scenario;

  Chain chain(problem, goal, length, give_up);
  for (std::size_t at = 0; at < length; ++at) {
    Wire earlier = Circuit::off;  // one of the events so far happens in this step
    for (const Node event : events) {
      const Wire now = chain.states[at][terms[event].a],
                 before = at == 0 ? Circuit::off : chain.states[at - 1][terms[event].a];
      const Wire so_far = chain.circuit.fresh();
      chain.circuit.require({-now, before, -earlier});
      chain.circuit.require({-now, before, so_far});
      chain.circuit.require({-std::exchange(earlier, so_far), so_far});
    }
  }
  std::vector<Wire> absent;
  for (const Node event : events)
    if (!happens(event)) absent.push_back(-chain.states.back()[terms[event].a]);
  if (chain.circuit.solve(absent, {}, most_conflicts) != true) return scenario;
  scenario = chain.scenario();
  for (auto event = events.rbegin(); event != events.rend(); ++event) {
    absent.push_back(-chain.states.back()[terms[*event].a]);
    if (!happens(*event)) continue;
    if (chain.circuit.solve(absent, {}, most_conflicts / 10) == true)
      scenario = chain.scenario();
    else
      absent.pop_back();
  }
  if (problem.counts_steps) return scenario;
  Scenario brisk = scenario;
  const auto only_rests = [&](std::vector<bool> before, const std::vector<bool>& after) {
    for (const auto& move : problem.moves) before[terms[move.first].a] = false;
    return before == after;
  };
  brisk.states.erase(std::unique(brisk.states.begin(), brisk.states.end(), only_rests), brisk.states.end());
  if (brisk.states.back() != scenario.states.back()) brisk.states.push_back(scenario.states.back());
  brisk.loop = brisk.states.size() - 1;
  return terms[goal].lag <= 1 && reaches(problem, goal, brisk) ? brisk : scenario;
}

}  // namespace trawl::tropos
