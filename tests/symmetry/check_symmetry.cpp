// check_symmetry MOST_STATES MODEL...
// Tries every permutation of the inferred group on the first states of each model. Each must map the state's
// edges, atoms and coverage to its image's, and keep its representative. Prints a line for each search with a
// group, and exits 1 if anything is wrong.
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <set>

#include "lang/promela/promela.hpp"
#include "lang/promela/reduction_check.hpp"
#include "lang/promela/run/stepper.hpp"
#include "lang/promela/symmetry/group.hpp"
#include "lang/promela/symmetry/labelling.hpp"

namespace trawl::promela::symmetry {
namespace {

struct Unsound : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::vector<Action::Positions> all_permutations(const Action& action) {
  std::vector<Action::Positions> all(1);
  for (const Action::Set& set : action.sets) {
    std::vector<Action::Positions> more;
    for (Action::Positions positions : all) {
      const std::span<std::uint8_t> part = std::span(positions).subspan(set.first, set.size);
      std::iota(part.begin(), part.end(), 0);
      do more.push_back(positions);
      while (std::ranges::next_permutation(part).found);
    }
    all = std::move(more);
  }
  return all;
}

class Checker {
 public:
  Checker(const System& system, const Group& group)
      : system_(system),
        group_(group),
        permutations_(all_permutations(group.action)),
        labeller_(group.action),
        stepper_(system, nullptr, nullptr),
        canonicaliser_(canonicaliser(group)) {}

  std::string check(std::size_t most_states) {
    Successors start;
    stepper_.initial_states(start);
    meet(start);
    std::size_t states = 0;
    std::size_t orbit_sizes = 0;
    std::set<State> orbits;
    for (; states < most_states && !pending_.empty(); ++states) {
      const State state = std::move(pending_.front());
      pending_.pop_front();
      Successors edges;
      stepper_.expand(state, edges);
      meet(edges);
      const std::vector<State> orbit = orbit_of(state);
      const std::set<State> distinct(orbit.begin(), orbit.end());
      if (!distinct.contains(representative(state))) throw Unsound("a representative is outside its orbit");
      if (!orbits.insert(*distinct.begin()).second) continue;
      orbit_sizes += distinct.size();
      for (const Action::Positions& positions : is_settled(state) ? permutations_ : decltype(permutations_)())
        compare(orbit.front(), positions);
    }
    return fmt::format("group {}, {} states{}, {} orbits of {} states", group_.order, states,
                       pending_.empty() ? "" : " or more", orbits.size(), orbit_sizes);
  }

 private:
  struct Behaviour {
    std::multiset<std::tuple<std::uint16_t, std::uint64_t, State>> edges;
    std::vector<std::uint8_t> coverage;
    std::optional<std::vector<std::uint64_t>> atoms;
    Expansion expansion{};

    bool operator==(const Behaviour&) const = default;
  };

  void meet(const Successors& edges) {
    for (const Edge& edge : edges.edges()) {
      const State target(edges.target(edge).begin(), edges.target(edge).end());
      if (edge.has_target() && seen_.insert(target).second) pending_.push_back(target);
    }
  }

  State representative(State state) {
    state.reserve(state.size() + Successors::slack);
    const StateView found = canonicaliser_->representative(state);
    return {found.begin(), found.end()};
  }

  [[nodiscard]] bool is_settled(StateView state) const {
    Machine machine(system_);
    machine.open(state);
    bool settled =
        machine.processes() >= group_.fewest_processes && machine.processes() <= group_.processes.size();
    for (std::uint32_t pid = 0; settled && pid < machine.processes(); ++pid)
      settled = group_.settled_codes[machine.point(pid).code] == group_.processes[pid].proctype;
    return settled;
  }

  [[nodiscard]] State image(const State& state, const Action::Positions& positions) {
    if (!is_settled(state)) return state;
    State padded = group_.finished;
    std::ranges::copy(state, padded.begin());
    padded.resize(padded.size() + Successors::slack);
    const std::byte* const permuted = labeller_.image(padded.data(), positions);
    State result(permuted, permuted + group_.finished.size());
    Machine machine(system_);
    machine.open(state);
    const std::uint32_t kept = std::min(machine.processes(), group_.kept_processes);
    machine.open(result);
    std::uint32_t count = machine.processes();
    while (count > kept && machine.point(count - 1).is_final) --count;
    result.resize(machine.frame(count));
    return result;
  }

  /// The identity comes first.
  [[nodiscard]] std::vector<State> orbit_of(const State& state) {
    std::vector<State> orbit;
    for (const Action::Positions& positions : permutations_) orbit.push_back(image(state, positions));
    return orbit;
  }

  Behaviour behaviour(const State& state, const Action::Positions& positions) {
    Behaviour found;
    std::ranges::fill(stepper_.coverage(), 0);
    Successors edges;
    found.expansion = stepper_.expand(state, edges);
    found.coverage.assign(stepper_.coverage().begin(), stepper_.coverage().end());
    for (const Edge& edge : edges.edges()) {
      const State target(edges.target(edge).begin(), edges.target(edge).end());
      const bool is_cut_short = (edge.flags & edge_flag::error) != 0 && group_.reorders_turns;
      if (is_cut_short) found.coverage.clear();
      if (is_cut_short) continue;
      found.edges.emplace(edge.flags, edge.marks, edge.has_target() ? image(target, positions) : State());
    }
    found.atoms.emplace(system_.program.atoms.size() / 64 + 1);
    if (!stepper_.evaluate(state, *found.atoms)) found.atoms.reset();
    return found;
  }

  void compare(const State& state, const Action::Positions& positions) {
    const State moved = image(state, positions);
    if (representative(moved) != representative(state)) throw Unsound("an orbit has two representatives");
    if (behaviour(state, positions) != behaviour(moved, permutations_.front()))
      throw Unsound("a permutation changes what a state can do");
  }

  const System& system_;
  const Group& group_;
  const std::vector<Action::Positions> permutations_;
  Labeller labeller_;
  SystemStepper stepper_;
  std::unique_ptr<Canonicaliser> canonicaliser_;
  std::set<State> seen_;
  std::deque<State> pending_;
};

void check_model(const char* path, std::size_t most_states) {
  const Lowered model = testing::lower_sources(language().read({.paths = {path}}));
  std::vector<Request> requests = {{.reductions = {.dead_values = true, .merging = true}}};
  for (const Property& property : model.properties) {
    Request& request = requests.emplace_back(requests.front());
    request.temporal = true;
    if (property.kind == Property::Kind::claim) request.claim = property.name;
    if (property.kind != Property::Kind::claim) request.atoms = atoms_of(property.formula);
  }
  for (const Request& request : requests) {
    const System system = prepare(model.program, request);
    if (const Inference inference = infer(system); inference.group)
      fmt::print("{}: {}\n", path, Checker(system, *inference.group).check(most_states));
  }
}

}  // namespace
}  // namespace trawl::promela::symmetry

int main(int count, char** arguments) {
  if (count < 3) {
    std::fputs("usage: check_symmetry MOST_STATES MODEL...\n", stderr);
    return 2;
  }
  int code = 0;
  for (const char* const path : std::span(arguments, static_cast<std::size_t>(count)).subspan(2)) {
    try {
      trawl::promela::symmetry::check_model(path, std::stoul(arguments[1]));
    } catch (const std::exception& error) {
      fmt::print("{}: FAULT: {}\n", path, error.what());
      code = 1;
    }
  }
  return code;
}
