#include "engine/bfs/narrow_levels.hpp"

#include <algorithm>

#include "engine/trace/tracer.hpp"
#include "trawl/stop_token.hpp"

namespace trawl::engine {
namespace {

constexpr std::size_t widest_frontier = 64;
constexpr std::size_t widest_result = 1024;
constexpr std::uint64_t longest_reach = 8192;
constexpr std::uint64_t longest_pause = 64;
constexpr std::size_t most_known_bytes = std::size_t{4} << 20;
constexpr std::size_t bytes_per_known = 96;

std::string key_of(StateView state) { return {reinterpret_cast<const char*>(state.data()), state.size()}; }

}  // namespace

NarrowLevels::Stretch NarrowLevels::run(const Bounds& bounds) {
  const Levels& levels = visited_.levels();
  const std::uint64_t depth = levels.count() - 1;
  Stretch stretch;
  if (levels.width(depth) > widest_frontier || depth < next_try_) return stretch;
  // Levels that an ordinary round was to store may not have come about.
  if (known_bytes_ > most_known_bytes || deepest_known_ > depth) {
    known_.clear();
    known_bytes_ = 0;
  }

  StateList frontier = std::move(gather_levels(workers_, levels, depth, depth + 1).front());
  for (std::size_t i = 0; i < frontier.size(); ++i) note(frontier[i], depth, nullptr);
  bool impatient = false;
  const StopToken stop_token([&] { return impatient = workers_.stop_due() != Stop::none; });
  while (stretch.steps.size() < std::min(reach_, bounds.levels) && stretch.states.size() < bounds.states &&
         stretch.states.bytes() < most_known_bytes && frontier.size() > 0 &&
         frontier.size() <= widest_frontier) {
    const std::size_t first = stretch.states.size();
    if (!expand_level(frontier, bounds.sought, stretch)) break;
    frontier.truncate(0);
    for (std::size_t i = first; i < stretch.states.size(); ++i) frontier.add(stretch.states[i]);
  }

  if (workers_.exchange().any(impatient)) {
    // The ranks got unequally far. The ordinary round that follows will stop.
    known_.clear();
    known_bytes_ = 0;
    return {};
  }

  const std::size_t right = steps_guessed_right(stretch);
  deepest_known_ = depth + right;
  if (right < stretch.steps.size()) {
    // The first wrong step still reached only states that the search has, or will have after its next level.
    forget_from(stretch.states, stretch.steps[right].end);
    ++deepest_known_;
  }
  reach_ = std::clamp<std::uint64_t>(2 * right, 4, longest_reach);
  pause_ = right >= 2 ? 0 : std::min(2 * pause_ + 1, longest_pause);
  next_try_ = deepest_known_ + pause_;
  stretch.steps.resize(right);
  return stretch;
}

bool NarrowLevels::expand_level(const StateList& frontier, Faults sought, Stretch& stretch) {
  const std::uint64_t depth = visited_.levels().count() + stretch.steps.size();
  const std::size_t first = stretch.states.size();
  Scanner& scanner = workers_.worker(0).scanner();
  Tally tally;
  const auto too_wide = [&] { return stretch.states.size() - first > widest_result; };
  const auto visit = [&](const Edge& edge, StateView target) {
    tally.edge_flags |= edge.flags;
    if (!edge.has_target() || too_wide()) return false;
    ++tally.transitions;
    return note(target, depth, &stretch.states);
  };
  for (std::size_t i = 0; i < frontier.size(); ++i)
    tally.deadlock |= Proviso::expand(scanner, frontier[i], std::ref(visit)) == Expansion::deadlock;
  if (too_wide() || (tally.faults() & sought) != 0 || (tally.edge_flags & edge_flag::gave_up) != 0) {
    forget_from(stretch.states, first);
    stretch.states.truncate(first);
    return false;
  }
  stretch.steps.push_back({stretch.states.size(), tally.transitions});
  return true;
}

bool NarrowLevels::note(StateView state, std::uint64_t depth, StateList* news) {
  const auto [entry, added] = known_.try_emplace(key_of(state), depth);
  if (added) {
    known_bytes_ += state.size() + bytes_per_known;
    if (news != nullptr) news->add(state);
  }
  return entry->second == depth;
}

void NarrowLevels::forget_from(const StateList& states, std::size_t first) {
  for (std::size_t i = first; i < states.size(); ++i) {
    known_.erase(key_of(states[i]));
    known_bytes_ -= states[i].size() + bytes_per_known;
  }
}

std::size_t NarrowLevels::steps_guessed_right(const Stretch& stretch) {
  if (stretch.steps.empty()) return 0;
  std::vector<StateView> views(stretch.states.size());
  for (std::size_t i = 0; i < views.size(); ++i) views[i] = stretch.states[i];
  std::vector<StateId> ids(views.size());
  // Where a lookup would take long, all states count as old, and the ordinary search does the work.
  if (visited_.packed() == nullptr || visited_.packed()->finds_quickly()) visited_.find(views, ids.data());
  const auto old = std::ranges::find_if(ids, [](StateId id) { return id != no_state; });
  const std::size_t first_old =
      workers_.exchange().reduce(static_cast<std::uint64_t>(old - ids.begin()), Reduce::least);
  return static_cast<std::size_t>(std::ranges::upper_bound(stretch.steps, first_old, {}, &Level::end) -
                                  stretch.steps.begin());
}

}  // namespace trawl::engine
