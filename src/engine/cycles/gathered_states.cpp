#include "engine/cycles/gathered_states.hpp"

#include <algorithm>

#include "engine/runtime/level_import.hpp"

namespace trawl::engine {
namespace {

struct GatheredState {
  std::uint64_t depth = 0;
  State state;

  static auto fields(auto& self) { return std::tie(self.depth, self.state); }
};
/// With the heap's own bytes, and the slack of a growing vector.
constexpr std::uint64_t bytes_beside_gathered_state = 96;

Stop work_on_copy(Subgraph& graph, std::vector<GatheredState> states,
                  const std::function<void(Subgraph&)>& work) try {
  std::ranges::sort(states, {}, &GatheredState::depth);
  MemoryBudget& budget = graph.space().budget();
  const std::uint64_t memory = budget.left();
  HeapCharge loan(budget);
  if (memory == 0 || !loan.raise_to(memory)) return Stop::memory_limit;
  const std::unique_ptr<Exchange> alone = single_rank();
  std::size_t next = 0;
  const std::unique_ptr<StateSpace> copy =
      graph.space().excerpt(*alone, memory, [&]() -> std::optional<StateAtDepth> {
        if (next++ == states.size()) return std::nullopt;
        return StateAtDepth{states[next - 1].depth, states[next - 1].state};
      });
  if (!copy) return Stop::memory_limit;
  Subgraph gathered(*copy, graph.acceptance(), Subgraph::Start::all_states);
  work(gathered);
  return Stop::none;
} catch (const CutShort& cut) {
  return cut.stop;
}

}  // namespace

bool work_on_first_rank(Subgraph& graph, const std::function<void(Subgraph&)>& work) {
  StateSpace& space = graph.space();
  Exchange& exchange = graph.exchange();
  const auto is_alive = [&](StateId id) { return graph.flags()[id] != 0; };
  std::uint64_t bytes = 0;
  for (const StateId id : graph.members())
    if (is_alive(id)) bytes += space.state(id).size() + bytes_beside_gathered_state;
  bytes = sum(exchange, bytes);
  HeapCharge loan(space.budget());
  if (exchange.any(exchange.rank() == 0 && !loan.raise_to(bytes))) return false;

  std::vector<GatheredState> gathered;
  Outbox<GatheredState> outbox(exchange);
  std::vector<StateId> ids;
  std::uint64_t depth = 0;
  const auto has_more = [&] { return !ids.empty() || depth < space.levels(); };
  do {
    while (has_more() && !outbox.is_full()) {
      if (ids.empty()) {
        ids = space.ids_in_level(depth++);
        continue;
      }
      if (is_alive(ids.back())) outbox.send(0, {depth - 1, space.state(ids.back())});
      ids.pop_back();
    }
    outbox.deliver(
        [&](std::size_t /*sender*/, GatheredState&& state) { gathered.push_back(std::move(state)); });
  } while (exchange.any(has_more()));

  Stop stop = exchange.rank() == 0 ? work_on_copy(graph, std::move(gathered), work) : Stop::none;
  broadcast(exchange, stop, 0);
  if (stop == Stop::memory_limit) return false;
  Subgraph::require(stop);
  return true;
}

}  // namespace trawl::engine
