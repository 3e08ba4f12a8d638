#include "lang/promela/reduction_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "base/files.hpp"
#include "base/process.hpp"
#include "lang/promela/plain_space.hpp"
#include "lang/promela/text/parse.hpp"
#include "lang/promela/text/tokens.hpp"
#include "logic/formula.hpp"

namespace trawl::promela::testing {
namespace {

/// `own` are all transitions of one process. It must not matter whether one of them is taken now or after the
/// next step of any other process.
void require_independent(PlainSpace& space, Id id, const std::vector<const Transition*>& own,
                         Checked& checked) {
  const std::uint32_t pid = own.front()->pid;
  for (const Transition* const mine : own) {
    if (mine->stays_inside) space.fail(id, "this keeps all others from moving", *mine);
    if (mine->target != none && (mine->has_events || space.atoms(mine->target) != space.atoms(id)))
      space.fail(id, "the request can see this", *mine);
  }
  for (const Transition& other : space.from(id)) {
    if (other.pid == pid) continue;
    const bool goes_on = other.target != none && !other.stays_inside;
    if (goes_on && space.of_process(other.target, pid).size() != own.size())
      space.fail(id, "the second changes what the first's process can do", *own.front(), &other);
    for (const Transition* const mine : own) {
      const Transition* const other_later = mine->target == none ? &other : space.find(mine->target, other);
      if (other_later == nullptr) space.fail(id, "the first disables or changes the second", *mine, &other);
      if (!goes_on) continue;
      const Transition* const mine_later = space.find(other.target, *mine);
      if (mine_later == nullptr) space.fail(id, "the second disables or changes the first", *mine, &other);
      if (mine->target != none && mine_later->target != other_later->target &&
          space.without_remains(mine_later->target) != space.without_remains(other_later->target))
        space.fail(id, "these do not commute", *mine, &other);
      ++checked.pairs;
    }
  }
}

/// A transition that may be taken early must not wake a process on a cycle in which that one never moves.
void require_no_endless_waking(PlainSpace& space, Id states,
                               const std::set<std::pair<Id, std::uint32_t>>& early, Checked& checked) {
  std::map<std::uint32_t, std::vector<Id>> components_without;
  const auto components_for = [&](std::uint32_t resting) -> const std::vector<Id>& {
    const auto [entry, is_new] = components_without.try_emplace(resting);
    if (!is_new) return entry->second;
    Graph graph(states);
    for (Id id = 0; id < states; ++id)
      for (const Transition& transition : space.from(id))
        if (transition.target < states && (transition.actors & actor_bit(resting)) == 0)
          graph[id].push_back(transition.target);
    return entry->second = components(graph);
  };
  for (const auto& [id, pid] : early) {
    const std::set<std::uint32_t> able = space.others_able(id, pid);
    for (const Transition* const mine : space.of_process(id, pid)) {
      if (mine->target >= states) continue;
      for (const std::uint32_t woken : space.others_able(mine->target, pid)) {
        if (able.contains(woken) || woken >= space.processes(id)) continue;
        ++checked.wakings;
        if (const std::vector<Id>& component = components_for(woken);
            component[id] == component[mine->target])
          space.fail(id, fmt::format("this may wake process {} again and again", woken), *mine);
      }
    }
  }
}

void compile_c(NativeLibrary& library) {
  const TemporaryFolder folder;
  const std::string path = folder.path() + "/model.so";
  const char* const compiler = std::getenv("CC");
  const CommandResult made = run_command(
      {.arguments = {compiler == nullptr ? "cc" : compiler, "-w", "-shared", "-fPIC", "-xc", "-", "-o", path},
       .input = library.source()});
  if (!made.succeeded()) throw std::runtime_error(made.errors);
  library.adopt(path);
}

void require_no_ample_cycle(PlainSpace& space, std::size_t states, SystemStepper& reduced) {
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
  return lower(parse(tokens, map, sources.options), map, true);
}

std::vector<Request> requests_for(const Lowered& model) {
  const Request safety{.actors = true, .reductions = Reductions::all(), .step_memory = std::size_t{1} << 24};
  std::vector<Request> requests(2, safety);
  requests.back().events = {.prints = true, .channels = {"*"}};
  const auto add_temporal = [&](const std::vector<AtomId>& atoms, const std::string& claim = {}) {
    for (const bool fair : {false, true}) {
      Request& request = requests.emplace_back(safety);
      request.atoms = atoms;
      request.claim = claim;
      request.cycles = true;
      request.may_put_off = fair;
      request.fair = fair;
    }
  };
  for (const Property& property : model.properties) {
    if (property.kind == Property::Kind::claim) {
      add_temporal({}, property.name);
      continue;
    }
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
  PlainSpace space(system, analysed);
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
    require_independent(space, state, space.of_process(state, pid), checked);
    for (const Transition& other : space.from(state))
      if (other.pid != pid && !other.stays_inside) pending.emplace_back(other.target, pid);
  }
  if (system.request.fair) require_no_endless_waking(space, id, obliged, checked);
  if (!system.request.cycles || may_put_off(*independence)) return;
  SystemStepper reduced(system, nullptr, independence.get());
  require_no_ample_cycle(space, id, reduced);
}

void check_merged_steps(System system, std::size_t most_states, Checked& checked) {
  std::vector<bool> transient;
  for (Point& point : system.program.points) transient.push_back(std::exchange(point.transient, false));
  if (std::ranges::count(transient, true) == 0) return;
  PlainSpace space(system, system);
  Machine machine(system);
  for (Id id = 0; id < std::min(space.size(), most_states); ++id) {
    space.from(id);
    ++checked.states;
    machine.open(space.state(id));
    for (std::uint32_t pid = 0; pid < machine.processes() && !space.is_inside(id); ++pid) {
      const std::vector<const Transition*> own = space.of_process(id, pid);
      if (!transient[machine.point_id(pid)] || own.size() != 1 || own.front()->flags != 0) continue;
      ++checked.merged_steps;
      require_independent(space, id, own, checked);
      // The end of the last process may let a join go on, for good.
      const bool removes = space.processes(own.front()->target) < space.processes(id);
      if (system.request.fair && !removes &&
          space.others_able(id, pid) != space.others_able(own.front()->target, pid))
        space.fail(id, "this merged step changes who else can move", *own.front());
    }
  }
}

void check_prompt_removal(const System& analysed, std::size_t most_states, Checked& checked) {
  if (std::ranges::none_of(analysed.program.points, &Point::vanishes)) return;
  System system = analysed;
  for (Point& point : system.program.points) point.vanishes = false;
  PlainSpace space(system, analysed);
  // A step may wait for those removals, as `timeout` does.
  const auto steps_of = [&](Id id) {
    std::map<std::pair<std::string, State>, const Transition*> steps;
    const State kept = space.without_remains(id);
    while (id != none) {
      for (const Transition& step : space.from(std::exchange(id, none))) {
        const State target = step.target == none ? State() : space.without_remains(step.target);
        if (step.is_removal && target == kept) id = step.target;
        if (!step.is_removal && !step.stays_inside) steps[{step.name_without_pids, target}] = &step;
      }
    }
    return steps;
  };
  std::map<State, Id> first_alike;
  for (Id id = 0; id < std::min(space.size(), most_states); ++id) {
    const auto steps = steps_of(id);
    const Id first = first_alike.emplace(space.without_remains(id), id).first->second;
    if (first == id) continue;
    ++checked.removals;
    const auto same = steps_of(first);
    for (const auto& [key, step] : steps)
      if (!same.contains(key)) space.fail(id, "this depends on when a process was removed", *step);
    for (const auto& [key, step] : same)
      if (!steps.contains(key)) space.fail(first, "this depends on when a process was removed", *step);
    if (space.atoms(id) != space.atoms(first)) space.fail(id, "the request can see a removal", {});
  }
}

System without_claim(System system) {
  for (const Step& step : system.program.steps) {
    if (step.proctype != system.claim) continue;
    system.program.atoms.push_back(step.guard);
    system.program.atoms.insert(system.program.atoms.end(), step.values.begin(), step.values.end());
  }
  system.claim = none;
  return system;
}

void check_reductions(const Lowered& model, std::size_t most_states, Checked& checked) {
  for (const Request& request : requests_for(model)) {
    System analysed = prepare(model.program, request);
    std::optional<NativeLibrary> library;
    if (analysed.program.has_c()) compile_c(library.emplace(analysed));
    const System system = without_claim(analysed);
    try {
      if (system.request.reductions.partial_order) check_ample_sets(system, analysed, most_states, checked);
      check_prompt_removal(system, most_states, checked);
      check_merged_steps(system, most_states, checked);
    } catch (const UnsoundReduction& fault) {
      std::string asked = request.fair ? "fair cycles" : request.cycles ? "cycles" : "safety";
      if (system.observes()) asked += ", with events";
      if (!request.claim.empty()) asked += ", under " + request.claim;
      for (const AtomId atom : request.atoms) asked += ", watching " + model.atom_texts[atom];
      throw UnsoundReduction(fmt::format("for {}, {}", asked, fault.what()));
    }
  }
}

}  // namespace trawl::promela::testing
