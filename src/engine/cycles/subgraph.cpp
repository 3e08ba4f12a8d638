#include "engine/cycles/subgraph.hpp"

#include <array>

#include "engine/cycles/thinning.hpp"
#include "engine/passes/edge_recorder.hpp"

namespace trawl::engine {

Subgraph::Subgraph(StateSpace& space, Acceptance acceptance, Start start)
    : space_(space),
      exchange_(space.exchange()),
      acceptance_(acceptance),
      start_(start),
      rank_(static_cast<std::uint32_t>(exchange_.rank())),
      several_ranks_(exchange_.size() > 1),
      hops_(space.threads()),
      lacking_(space.threads()) {
  require(space.renumber());
  flags_ = allocate(space.size() + 1);
  if (start == Start::all_states) {
    std::fill_n(flags(), space.size(), alive);
  } else if (!space.load_survivors([&](StateId id) { flags()[id] = alive; })) {
    static_assert(alive == 1);
    space.mark_recurring(flags());
  }
  const auto living = [&] {
    return static_cast<std::size_t>(std::count(flags(), flags() + space.size(), alive));
  };
  // The members, a queue of them, and a count for each state.
  if (space.is_short_of((2 * living() + space.size()) * sizeof(StateId)))
    thin_out(space, flags(), acceptance.sets);
  members_ = allocate(living() * sizeof(StateId));
  for (StateId id = 0; id < space.size(); ++id) {
    if (flags()[id] != 0) members_->data<StateId>()[member_count_++] = id;
  }
  total_ = exchange_.reduce(member_count_, Reduce::sum);
}

void Subgraph::update(std::uint8_t required) {
  std::size_t kept = 0;
  std::uint8_t* const flag = flags();
  auto* const ids = members_->data<StateId>();
  for (const StateId id : members()) {
    const bool stays = (flag[id] & required) == required;
    flag[id] = stays ? alive : 0;
    ids[kept] = id;
    kept += stays ? 1 : 0;
  }
  member_count_ = kept;
  total_ = exchange_.reduce(kept, Reduce::sum);
}

bool Subgraph::flag_sources(std::uint64_t mark, std::uint8_t flag) {
  if (edges_) {
    for (const StateId id : members())
      if (!edges_->targets(id).empty() && (edges_->label(edges_->first(id)) & mark) == 0) flags()[id] |= flag;
  } else {
    // One thread expands a source, so no other writes its flags.
    require(
        space_.pass(members(), {.depart = [&](unsigned /*worker*/, const Departure& departure, std::byte*) {
                      if ((departure.edge.marks & mark) != 0) flags()[departure.source] |= flag;
                      return false;
                    }}));
  }
  return exchange_.any(std::ranges::any_of(members(), [&](StateId id) { return (flags()[id] & flag) != 0; }));
}

bool Subgraph::save() {
  if (start_ == Start::all_states) return space_.save();
  return space_.save([&](StateId id) { return std::ranges::binary_search(members(), id); });
}

std::unique_ptr<Region> Subgraph::allocate(std::size_t bytes) {
  std::unique_ptr<Region> region = space_.allocate(bytes);
  if (!region && edges_) {
    forget_edges();
    region = space_.allocate(bytes);
  }
  if (!region) throw CutShort{Stop::memory_limit};
  return region;
}

void Subgraph::try_to_keep_edges() {
  RecordedEdges recorded = record_edges(space_, members(), acceptance_.all_marks());
  require(recorded.stop);
  edges_ = std::move(recorded.table);
  lacking_[0].value |= recorded.lacking;
}

std::uint64_t Subgraph::sets_in_question() {
  std::uint64_t sets = 0;
  for (const auto& lacking : lacking_) sets |= lacking.value;
  return exchange_.reduce(sets, Reduce::bit_or);
}

void Subgraph::follow_by_expanding(std::span<const StateId> sources, std::uint64_t sets,
                                   const std::function<void(unsigned, StateId, bool)>& visit) {
  require(space_.visit_edges(sources, [&](unsigned worker, std::span<const NumberedEdge> edges) {
    for (const NumberedEdge& edge : edges) {
      lacking_[worker].value |= acceptance_.all_marks() & ~edge.marks;
      visit(worker, edge.target, (edge.marks & sets) != 0);
    }
  }));
}

std::uint64_t Subgraph::most_on_any_rank(std::uint64_t count) {
  Stop stop = Stop::none;
  // There may be millions of narrow layers, each quicker than a look at the clock.
  since_clock_ += count + 1;
  if (since_clock_ >= 1024) {
    since_clock_ = 0;
    stop = space_.stop_due();
  }
  std::array<std::uint64_t, 2> values{count, static_cast<std::uint64_t>(stop)};
  if (several_ranks_) exchange_.all_reduce(values, Reduce::greatest);
  require(static_cast<Stop>(values[1]));
  return values[0];
}

}  // namespace trawl::engine
