#include "lang/promela/reduction_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "lang/promela/run/inside.hpp"
#include "lang/promela/run/stepper.hpp"
#include "lang/promela/text/parse.hpp"
#include "lang/promela/text/tokens.hpp"
#include "logic/conditions.hpp"
#include "logic/formula.hpp"

namespace trawl::promela::testing {
namespace {

struct Transition {
  /// Its statements, messages and outcome. In two states, transitions with one name are the same transition.
  std::string name;
  std::uint32_t pid = 0;
  std::uint16_t flags = 0;
  bool has_events = false;
  bool stays_inside = false;
  Id target = none;
};

/// The graph without partial-order reduction, built as far as it is asked for.
class Space {
 public:
  explicit Space(const System& system) : system_(system), stepper_(system, nullptr, nullptr) {
    Successors start;
    stepper_.initial_states(start);
    if (start.edges()[0].has_target()) id_of(start.target(start.edges()[0]), none, nullptr);
  }

  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] StateView state(Id id) const { return *nodes_[id].state; }
  [[nodiscard]] bool is_inside(Id id) const {
    return static_cast<bool>(inside_of(system_.layout, state(id).data()));
  }

  const std::deque<Transition>& from(Id id) {
    Node& node = nodes_[id];
    if (std::exchange(node.is_expanded, true)) return node.transitions;
    std::vector<std::string> names;
    stepper_.interpreter().listen([&](const Run& run, std::span<const Happening> happenings) {
      names.push_back(name_of(run, happenings));
    });
    Successors out;
    stepper_.expand(state(id), out);
    stepper_.interpreter().listen(nullptr);
    for (std::size_t i = 0; i < out.size(); ++i) {
      const Edge& edge = out.edges()[i];
      Transition& made = node.transitions.emplace_back(
          Transition{std::move(names[i]), edge.initiator, edge.flags, edge.events_size != 0});
      if (!edge.has_target()) continue;
      made.target = id_of(out.target(edge), id, &made);
      made.stays_inside = is_inside(made.target);
    }
    return node.transitions;
  }

  /// Those that a process begins without `timeout`.
  std::vector<const Transition*> of_process(Id id, std::uint32_t pid) {
    std::vector<const Transition*> own;
    for (const Transition& transition : from(id))
      if (transition.pid == pid && (transition.flags & edge_flag::timeout) == 0) own.push_back(&transition);
    return own;
  }

  /// `own` are all transitions of one process. It must not matter whether one of them is taken now or after
  /// the next step of any other process.
  void require_independent(Id id, const std::vector<const Transition*>& own, Checked& checked) {
    const std::uint32_t pid = own.front()->pid;
    for (const Transition* const mine : own) {
      if (mine->stays_inside) fail(id, "this keeps all others from moving", *mine);
      if (mine->target != none && (mine->has_events || atoms(mine->target) != atoms(id)))
        fail(id, "the request can see this", *mine);
    }
    for (const Transition& other : from(id)) {
      if (other.pid == pid) continue;
      const bool goes_on = other.target != none && !other.stays_inside;
      if (goes_on && of_process(other.target, pid).size() != own.size())
        fail(id, "the second changes what the first's process can do", *own.front(), &other);
      for (const Transition* const mine : own) {
        const Transition* const other_later = mine->target == none ? &other : find(mine->target, other);
        if (other_later == nullptr) fail(id, "the first disables or changes the second", *mine, &other);
        if (!goes_on) continue;
        const Transition* const mine_later = find(other.target, *mine);
        if (mine_later == nullptr) fail(id, "the second disables or changes the first", *mine, &other);
        if (mine->target != none && mine_later->target != other_later->target)
          fail(id, "these do not commute", *mine, &other);
        ++checked.pairs;
      }
    }
  }

  /// The processes but `pid` that fairness owes a turn.
  std::set<std::uint32_t> others_able(Id id, std::uint32_t pid) {
    std::set<std::uint32_t> able;
    for (const Transition& transition : from(id))
      if (transition.pid != pid) able.insert(transition.pid);
    return able;
  }

  [[noreturn]] void fail(Id id, std::string_view what, const Transition& first,
                         const Transition* second = nullptr) const {
    std::string way;
    for (; nodes_[id].parent != none; id = nodes_[id].parent)
      way.insert(0, "\n    " + nodes_[id].arrival->name);
    throw UnsoundReduction(fmt::format("{}:\n    {}{}\n  in the state after:{}", what, first.name,
                                       second == nullptr ? "" : "\n    " + second->name, way));
  }

 private:
  struct Node {
    const State* state = nullptr;
    Id parent = none;
    const Transition* arrival = nullptr;
    bool is_expanded = false;
    std::deque<Transition> transitions;
  };

  Id id_of(StateView state, Id parent, const Transition* arrival) {
    const auto [entry, is_new] = ids_.emplace(State(state.begin(), state.end()), static_cast<Id>(size()));
    if (is_new) nodes_.push_back({&entry->first, parent, arrival});
    return entry->second;
  }

  [[nodiscard]] std::string name_of(const Run& run, std::span<const Happening> happenings) const {
    std::string name;
    for (const Happening& happening : happenings) {
      const Step& step = *happening.step;
      name += fmt::format("{}({}) line {} #{} `{}`", system_.program.proctypes[step.proctype].name,
                          happening.pid, step.place.line, &step - system_.program.steps.data(), step.text);
      for (const std::int32_t field : happening.message) name += fmt::format(" {}", field);
      name += "; ";
    }
    return name + fmt::format("flags {}", run.flags);
  }

  const Transition* find(Id id, const Transition& like) {
    const std::deque<Transition>& all = from(id);
    const auto same = std::ranges::find(all, like.name, &Transition::name);
    return same == all.end() ? nullptr : &*same;
  }

  /// Empty if one has a run-time error.
  std::vector<std::uint64_t> atoms(Id id) {
    std::vector<std::uint64_t> values(logic::words_for(system_.program.atoms.size()));
    if (!stepper_.evaluate(state(id), values)) values.clear();
    return values;
  }

  const System& system_;
  SystemStepper stepper_;
  std::map<State, Id> ids_;
  std::deque<Node> nodes_;
};

void require_no_ample_cycle(Space& space, std::size_t states, SystemStepper& reduced) {
  Graph ample(states);
  for (Id id = 0; id < states; ++id)
    for (const Transition* const transition : space.of_process(id, reduced.ample_process(space.state(id))))
      if (transition->target < states) ample[id].push_back(transition->target);
  const std::vector<bool> on_cycle = cycle_breakers(ample);
  for (Id id = 0; id < states; ++id)
    if (on_cycle[id])
      space.fail(id, "a cycle of ample sets puts the others off for ever, by way of",
                 *space.of_process(id, reduced.ample_process(space.state(id))).front());
}

}  // namespace

Lowered lower_sources(const Sources& sources) {
  SourceMap map;
  for (const Sources::File& file : sources.files) map.add(file.name, file.text);
  const std::vector<Token> tokens = tokenize(sources.prepared, map);
  return lower(parse(tokens, map, sources.options), map, false);
}

std::vector<Request> requests_for(const Lowered& model) {
  const Request safety{.actors = true, .reductions = Reductions::all(), .step_memory = std::size_t{1} << 24};
  std::vector<Request> requests(2, safety);
  requests.back().events = {.prints = true, .channels = {"*"}};
  const auto add_temporal = [&](std::vector<AtomId> atoms) {
    for (const bool fair : {false, true}) {
      Request& request = requests.emplace_back(safety);
      request.atoms = atoms;
      request.cycles = true;
      request.fair = fair;
    }
  };
  for (const Property& property : model.properties) {
    if (property.kind == Property::Kind::claim) continue;
    const auto atoms = atoms_of(property.formula);
    add_temporal({atoms.begin(), atoms.end()});
  }
  for (const auto& [name, atom] : model.named_atoms) add_temporal({atom});
  return requests;
}

void check_ample_sets(const System& system, const System& analysed, std::size_t most_states,
                      Checked& checked) {
  const std::shared_ptr<const Independence> independence = find_independence(analysed);
  if (independence == nullptr) return;
  Space space(system);
  AmpleChooser chooser(system, *independence);
  // Once a set is ample, it must stay independent for as long as only others move, chosen again or not.
  std::set<std::pair<Id, std::uint32_t>> obliged;
  std::vector<std::pair<Id, std::uint32_t>> pending;
  Id id = 0;
  for (; id < std::min(space.size(), most_states); ++id) {
    space.from(id);
    ++checked.states;
    if (space.is_inside(id)) continue;
    for (std::uint32_t pid = chooser.first(space.state(id)); pid != none; pid = chooser.next()) {
      if (space.of_process(id, pid).empty()) continue;
      ++checked.ample_sets;
      pending.emplace_back(id, pid);
    }
  }
  while (!pending.empty()) {
    const auto [state, pid] = pending.back();
    pending.pop_back();
    if (state >= id || !obliged.emplace(state, pid).second) continue;
    space.require_independent(state, space.of_process(state, pid), checked);
    for (const Transition& other : space.from(state))
      if (other.pid != pid && !other.stays_inside) pending.emplace_back(other.target, pid);
  }
  if (!system.request.cycles) return;
  SystemStepper reduced(system, nullptr, independence.get());
  require_no_ample_cycle(space, id, reduced);
}

void check_merged_steps(System system, std::size_t most_states, Checked& checked) {
  std::vector<bool> transient;
  for (Point& point : system.program.points) transient.push_back(std::exchange(point.transient, false));
  if (std::ranges::count(transient, true) == 0) return;
  Space space(system);
  Machine machine(system);
  for (Id id = 0; id < std::min(space.size(), most_states); ++id) {
    space.from(id);
    ++checked.states;
    machine.open(space.state(id));
    for (std::uint32_t pid = 0; pid < machine.processes() && !space.is_inside(id); ++pid) {
      const std::vector<const Transition*> own = space.of_process(id, pid);
      if (!transient[machine.point_id(pid)] || own.size() != 1 || own.front()->flags != 0) continue;
      ++checked.merged_steps;
      space.require_independent(id, own, checked);
      if (system.request.fair && space.others_able(id, pid) != space.others_able(own.front()->target, pid))
        space.fail(id, "this merged step changes who else can move", *own.front());
    }
  }
}

void check_reductions(const Lowered& model, std::size_t most_states, Checked& checked) {
  for (const Request& request : requests_for(model)) {
    const System system = prepare(model.program, request);
    try {
      if (system.request.reductions.partial_order) check_ample_sets(system, system, most_states, checked);
      check_merged_steps(system, most_states, checked);
    } catch (const UnsoundReduction& fault) {
      std::string asked = request.fair ? "fair cycles" : request.cycles ? "cycles" : "safety";
      if (system.observes()) asked += ", with events";
      for (const AtomId atom : request.atoms) asked += ", watching " + model.atom_texts[atom];
      throw UnsoundReduction(fmt::format("for {}, {}", asked, fault.what()));
    }
  }
}

}  // namespace trawl::promela::testing
