// The product notes in its coverage which goals the expanded states meet, at no more cost than one invariant.
// Whenever the states have doubled, a goal that has been noted is looked up among the stored ones. So the
// search does at most twice the work that its last goal needs, stops at the same level on every machine, and
// keeps nothing that a checkpoint lacks.

#include "jobs/check/goal_search.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "engine/net/collectives.hpp"
#include "engine/probe/scout.hpp"
#include "logic/conditions.hpp"
#include "model/replay.hpp"
#include "trawl/stop_token.hpp"

namespace trawl {
namespace {

constexpr std::uint64_t goal_scouts_per_round = 5;
/// A round's scouts look at one edge for so many stored states, which keeps their cost at a few percent.
constexpr std::uint64_t states_per_scouted_edge = 16;
constexpr std::uint64_t least_goal_scout_effort = 1 << 14;
constexpr std::uint64_t most_goal_scout_effort = 1 << 19;

/// Tells which goals a state meets. One per thread.
class GoalTest {
 public:
  explicit GoalTest(const std::vector<StateGoal>& goals)
      : goals_(goals), values_(logic::words_for(std::ranges::max(goals, {}, &StateGoal::bit).bit + 1)) {}

  void look_at(Stepper& stepper, StateView state) { is_sound_ = stepper.evaluate(state, values_); }
  [[nodiscard]] bool meets(std::size_t goal) const {
    return is_sound_ && logic::value_of(values_, goals_[goal].bit) == goals_[goal].value;
  }

 private:
  const std::vector<StateGoal>& goals_;
  std::vector<std::uint64_t> values_;
  bool is_sound_ = false;
};

/// For a scout: the only edge of a state that meets an open goal is a violation.
class GoalAlarm final : public Stepper {
 public:
  GoalAlarm(Stepper& inner, const std::vector<StateGoal>& goals, const std::vector<std::size_t>& open)
      : inner_(inner), test_(goals), open_(open) {}

  void initial_states(Successors& out) override { inner_.initial_states(out); }
  void expand_rest(StateView state, Successors& out) override { inner_.expand_rest(state, out); }
  Expansion expand(StateView state, Successors& out) override {
    test_.look_at(inner_, state);
    if (std::ranges::none_of(open_, [this](std::size_t goal) { return test_.meets(goal); }))
      return inner_.expand(state, out);
    out.add_blank(0).flags = edge_flag::violation;
    return Expansion::complete;
  }

 private:
  Stepper& inner_;
  GoalTest test_;
  const std::vector<std::size_t>& open_;
};

/// Of the states that meet a goal, the least of the nearest is the same on every machine.
struct NearestState {
  std::uint64_t depth = UINT64_MAX;
  State state;

  static auto fields(auto& self) { return std::tie(self.depth, self.state); }
  void offer(std::uint64_t its_depth, StateView other) {
    if (its_depth > depth || (its_depth == depth && !std::ranges::lexicographical_compare(other, state)))
      return;
    depth = its_depth;
    state.assign(other.begin(), other.end());
  }
};

}  // namespace

GoalSearch::GoalSearch(const Product& product, std::vector<StateGoal> goals, engine::Exchange& exchange,
                       engine::SearchOptions options)
    : product_(product),
      goals_(std::move(goals)),
      scouts_(std::exchange(options.scout, false) && !options.keep_going),
      keeps_going_(options.keep_going),
      seed_(options.seed),
      states_for_scouts_(std::exchange(options.first_milestone, 1)),
      findings_(goals_.size()) {
  options.on_milestone = [this](const engine::Progress& progress) { return at_milestone(progress); };
  space_.emplace(product, exchange, std::move(options));
}

std::vector<std::size_t> GoalSearch::open_goals() const {
  std::vector<std::size_t> open;
  for (std::size_t goal = 0; goal < goals_.size(); ++goal)
    if (!findings_[goal]) open.push_back(goal);
  return open;
}

bool GoalSearch::has_sighted_open_goal(std::span<const std::uint8_t> coverage) const {
  const Sightings seen = product_.sightings(coverage);
  return std::ranges::any_of(open_goals(), [&](std::size_t goal) { return seen.ever_true[goal]; });
}

engine::SearchResult GoalSearch::explore() {
  engine::SearchResult found = space_->explore();
  // Only a level that has been begun can have given a sighting.
  const bool is_last_level_begun =
      found.stop != engine::Stop::state_limit && found.stop != engine::Stop::asked;
  if (found.stop != engine::Stop::interrupted && space_->levels() > 0 &&
      has_sighted_open_goal(found.coverage))
    find_stored(space_->levels() - (is_last_level_begun ? 0 : 1));
  space_->update_statistics(found);
  return found;
}

bool GoalSearch::at_milestone(const engine::Progress& progress) {
  if (has_sighted_open_goal(space_->coverage())) find_stored(progress.depth);
  levels_seen_ = progress.depth;
  for (; scouts_ && progress.states >= states_for_scouts_; states_for_scouts_ *= 2)
    while (!open_goals().empty() && send_scouts()) continue;
  return !keeps_going_ && open_goals().empty();
}

void GoalSearch::find_stored(std::uint64_t end) {
  const std::vector<std::size_t> open = open_goals();
  if (end <= levels_seen_ || open.empty()) return;
  std::vector<std::vector<NearestState>> nearest(space_->threads(), std::vector<NearestState>(goals_.size()));
  std::vector<GoalTest> tests(space_->threads(), GoalTest(goals_));
  space_->for_each_state({space_->level(levels_seen_).begin, space_->level(end - 1).end},
                         [&](unsigned worker, engine::StateId id, StateView state) {
                           tests[worker].look_at(space_->stepper(worker), state);
                           for (const std::size_t goal : open)
                             if (tests[worker].meets(goal))
                               nearest[worker][goal].offer(space_->depth_of(id), state);
                         });
  for (const std::size_t goal : open) {
    NearestState best;
    for (const std::vector<NearestState>& by_goal : nearest)
      best.offer(by_goal[goal].depth, by_goal[goal].state);
    for (const NearestState& theirs : engine::gather(space_->exchange(), best))
      best.offer(theirs.depth, theirs.state);
    if (best.depth != UINT64_MAX) findings_[goal] = {space_->path_to(best.state), true};
  }
}

bool GoalSearch::send_scouts() {
  engine::Exchange& exchange = space_->exchange();
  const auto ranks = static_cast<std::uint64_t>(exchange.size());
  const auto rank = static_cast<std::uint64_t>(exchange.rank());
  const std::vector<std::size_t> open = open_goals();
  const std::uint64_t edges = states_for_scouts_ / states_per_scouted_edge;
  const std::uint64_t effort =
      std::clamp(edges / goal_scouts_per_round, least_goal_scout_effort, most_goal_scout_effort);
  const std::uint64_t count = std::max(goal_scouts_per_round, edges / effort);
  const auto is_recalled = [this] { return space_->stop_due() != engine::Stop::none; };

  std::vector<std::optional<engine::ProbeHit>> hits((count + ranks - 1 - rank) / ranks);
  space_->for_tasks(hits.size(), [&](unsigned worker, std::uint64_t task) {
    const StopToken token(is_recalled);
    GoalAlarm alarm(space_->stepper(worker), goals_, open);
    engine::Scanner scanner(alarm);
    const engine::DfsProbe probe{.seed = seed_,
                                 .number = probes_ + task * ranks + rank,
                                 .effort = effort,
                                 .table_bytes = 1 << 20,
                                 .sought = engine::fault_bit(engine::Fault::violation)};
    hits[task] = run_probe(scanner, probe, is_recalled).hit;
  });
  probes_ += count;
  const auto hit = std::ranges::find_if(hits, [](const auto& one) { return one.has_value(); });
  const std::uint64_t winner = exchange.reduce(
      hit == hits.end() ? UINT64_MAX : static_cast<std::uint64_t>(hit - hits.begin()) * ranks + rank,
      engine::Reduce::least);
  if (winner == UINT64_MAX) return false;

  Path path;
  if (winner % ranks == rank) {
    GoalAlarm alarm(space_->stepper(0), goals_, open);
    engine::Scanner scanner(alarm);
    path = shorten(scanner, **hit);
  }
  engine::broadcast(exchange, path.initial, static_cast<int>(winner % ranks));
  engine::broadcast(exchange, path.choices, static_cast<int>(winner % ranks));
  if (path.choices.empty()) return false;
  path.choices.pop_back();

  Walker walker(product_);
  walker.take(path.initial);
  for (const std::uint32_t choice : path.choices) walker.take(choice);
  GoalTest test(goals_);
  test.look_at(walker.stepper(), walker.state());
  for (const std::size_t goal : open)
    if (test.meets(goal)) findings_[goal] = {path, false};
  return open_goals().size() < open.size();
}

}  // namespace trawl
