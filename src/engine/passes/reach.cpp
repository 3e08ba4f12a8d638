#include "engine/passes/reach.hpp"

#include <algorithm>

#include "engine/passes/state_space.hpp"

namespace trawl::engine {
namespace {

/// Marks the sources of the edges into marked states. Returns whether there were any.
bool mark_predecessors(StateSpace& space, const SideArray<bool>& marked, Stop& stop) {
  struct Source {
    std::uint64_t rank;
    StateId id;
  };
  Exchange& exchange = space.exchange();
  std::vector<std::vector<Source>> found(space.threads());
  stop = space.pass(space.all(),
                    {.wanted = [&](StateId id) { return !marked[id]; },
                     .payload_size = sizeof(Source),
                     .depart =
                         [&](unsigned, const Departure& departure, std::byte* payload) {
                           const Source source{static_cast<std::uint64_t>(exchange.rank()), departure.source};
                           std::memcpy(payload, &source, sizeof source);
                           return true;
                         },
                     .arrive =
                         [&](unsigned worker, StateId target, const std::byte* payload) {
                           if (marked[target])
                             std::memcpy(&found[worker].emplace_back(), payload, sizeof(Source));
                         }});
  std::vector<Bytes> replies(static_cast<std::size_t>(exchange.size()));
  for (const std::vector<Source>& sources : found)
    for (const Source& source : sources) Packer(replies[source.rank]).put(source.id);
  bool any = false;
  for (const Bytes& reply : exchange.all_to_all(std::move(replies)))
    for (Unpacker in(reply); !in.done(); any = true) marked[in.get<StateId>()] = true;
  return exchange.any(any);
}

/// The least of the unmarked states that are nearest to the start.
std::optional<State> first_unmarked(StateSpace& space, const SideArray<bool>& marked) {
  const auto first =
      static_cast<StateId>(std::ranges::find(marked.values(), false) - marked.values().begin());
  const std::uint64_t depth =
      space.exchange().reduce(first < space.size() ? space.depth_of(first) : UINT64_MAX, Reduce::least);
  if (depth == UINT64_MAX) return {};
  State mine;
  for (StateId id = space.level(depth).begin; id < space.level(depth).end; ++id)
    if (!marked[id] && (mine.empty() || space.state(id) < mine)) mine = space.state(id);
  std::vector<Bytes> offers = space.exchange().all_gather(mine);
  std::erase(offers, Bytes());
  return std::ranges::min(offers);
}

}  // namespace

ReachResult search_out_of_reach(const Model& model, Exchange& exchange, SearchOptions options) {
  options.scout = false;
  for (const Fault fault : all_faults) options.reactions[fault] = Reaction::ignore;
  StateSpace space(model, exchange, std::move(options));
  ReachResult result{space.explore()};
  SearchResult& search = result.search;
  if (!search.complete || !search.exact) return result;
  const std::optional<SideArray<bool>> marked = space.side_array<bool>();
  if (marked) {
    space.for_each_state(space.all(), [&](unsigned worker, StateId id, StateView state) {
      std::uint64_t atoms = 0;
      (*marked)[id] = space.stepper(worker).evaluate(state, {&atoms, 1}) && (atoms & 1) != 0;
    });
    while (mark_predecessors(space, *marked, search.stop) && search.stop == Stop::none) continue;
  } else {
    search.stop = Stop::memory_limit;
  }
  search.complete = search.stop == Stop::none;
  if (const auto state = search.complete ? first_unmarked(space, *marked) : std::nullopt)
    result.astray = space.path_to(*state);
  space.update_statistics(search);
  return result;
}

}  // namespace trawl::engine
