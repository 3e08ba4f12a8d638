#include "jobs/audit/quotient.hpp"

#include <algorithm>

#include "engine/passes/state_space.hpp"
#include "jobs/common/search_run.hpp"

namespace trawl::audit {
namespace {

/// By label and fact, the least state that has both.
using Bearers = std::map<std::pair<State, std::string>, State>;

void offer(Bearers& bearers, State label, std::string fact, StateView state) {
  const auto [entry, is_new] = bearers.try_emplace({std::move(label), std::move(fact)});
  if (is_new || std::ranges::lexicographical_compare(state, entry->second))
    entry->second.assign(state.begin(), state.end());
}

}  // namespace

abstraction::Witnesses find_witnesses(Session& session, const Model& concrete,
                                      const abstraction::Partition& partition, std::size_t atoms) {
  SearchRun run(session, concrete, "the concrete graph");
  run.options().scout = false;
  run.options().checkpoint.reset();
  for (const engine::Fault fault : engine::all_faults)
    run.options().reactions[fault] = engine::Reaction::ignore;
  engine::StateSpace space(concrete, session.exchange(), run.options());
  const engine::SearchResult found = space.explore();
  session.result().searches.push_back(run.finish(found));
  if (!found.complete || !found.exact) throw found;

  std::vector<Bearers> by_worker(space.threads());
  space.for_each_state(space.all(), [&](unsigned worker, engine::StateId, StateView state) {
    State label = abstraction::readable_copy(state);
    relabel(partition, space.stepper(worker), label);
    for (std::string& fact : facts_about(state, partition, space.stepper(worker), atoms))
      offer(by_worker[worker], label, std::move(fact), state);
  });
  engine::Bytes mine;
  for (const Bearers& bearers : by_worker)
    for (const auto& [key, state] : bearers)
      for (const StateView part :
           {StateView(key.first), std::as_bytes(std::span(key.second)), StateView(state)})
        engine::Packer(mine).put_bytes(part);
  Bearers all;
  for (const engine::Bytes& message : session.exchange().all_gather(mine))
    for (engine::Unpacker in(message); !in.done();) {
      const StateView label = in.get_bytes(), fact = in.get_bytes();
      offer(all, {label.begin(), label.end()}, {reinterpret_cast<const char*>(fact.data()), fact.size()},
            in.get_bytes());
    }

  abstraction::Witnesses witnesses;
  for (const auto& [key, state] : all)
    if (std::vector<State>& states = witnesses[key.first]; std::ranges::count(states, state) == 0)
      states.push_back(abstraction::readable_copy(state));
  return witnesses;
}

}  // namespace trawl::audit
