#include "lang/tropos/solve/circuit.hpp"

#include <cadical.hpp>
#include <mutex>

namespace trawl::tropos {

struct Circuit::Solver : CaDiCaL::Terminator {
  bool terminate() override { return gave_up = gave_up || (give_up && give_up()); }

  GiveUp give_up;
  bool gave_up = false;
  CaDiCaL::Solver sat;
};

Circuit::Circuit(GiveUp give_up) {
  // A solver's constructor writes to its library's table of options.
  static std::mutex constructing;
  const std::lock_guard lock(constructing);
  solver_ = std::make_unique<Solver>();
  solver_->give_up = std::move(give_up);
  solver_->sat.set("quiet", 1);
  // With bits clear by default, scenarios have few instances.
  solver_->sat.set("phase", 0);
  solver_->sat.set("lucky", 0);
  // From version 3 it would number variables of its own among ours. Earlier ones ignore the option.
  solver_->sat.set("factor", 0);
  solver_->sat.connect_terminator(solver_.get());
  require({on});
}

Circuit::~Circuit() = default;

bool Circuit::has_given_up() { return solver_->terminate(); }

std::vector<Wire> Circuit::fresh(std::size_t count) {
  std::vector<Wire> wires(count);
  for (Wire& wire : wires) wire = fresh();
  return wires;
}

void Circuit::require(const std::vector<Wire>& clause) {
  for (const Wire wire : clause) solver_->sat.add(wire);
  solver_->sat.add(0);
}

Wire Circuit::both(Wire a, Wire b) {
  if (a == off || b == on || a == b) return a;
  if (b == off || a == on) return b;
  const Wire out = fresh();
  for (const Wire wire : {-out, a, 0, -out, b, 0}) solver_->sat.add(wire);
  return out;
}

Wire Circuit::either(Wire a, Wire b) {
  if (a == on || b == off || a == b) return a;
  if (b == on || a == off) return b;
  const Wire out = fresh();
  for (const Wire wire : {-out, a, b, 0}) solver_->sat.add(wire);
  return out;
}

std::optional<bool> Circuit::solve(const std::vector<Wire>& assumed, const std::vector<Wire>& clause,
                                   int most_conflicts) {
  constexpr int satisfiable = 10, unsatisfiable = 20;
  CaDiCaL::Solver& sat = solver_->sat;
  if (has_given_up()) return {};
  // Makes all wires known. The call for that has different names in different versions.
  if (sat.vars() < wires_) require({wires_, -wires_});
  for (const Wire wire : assumed) sat.assume(wire);
  for (const Wire wire : clause) sat.constrain(wire);
  if (!clause.empty()) sat.constrain(0);
  sat.limit("conflicts", most_conflicts);
  const int answer = sat.solve();
  return answer == satisfiable || answer == unsatisfiable ? std::optional(answer == satisfiable)
                                                          : std::nullopt;
}

std::vector<bool> Circuit::values(const std::vector<Wire>& wires) const {
  std::vector<bool> found;
  for (const Wire wire : wires) found.push_back((solver_->sat.val(std::abs(wire)) > 0) == (wire > 0));
  return found;
}

}  // namespace trawl::tropos
