// One Way Catch Them Young (Černá and Pelánek 2003), for sets of edges. Two steps alternate until neither
// removes a state: keep only what the edges of one set reach, and drop states without a predecessor. Neither
// removes a state of an accepting cycle. When both are idle, a component without predecessors has a cycle and
// an edge of every set.
//
// A Streett pair adds a third step (Kesten, Pnueli and Raviv 1998): drop the states with the request that no
// granting edge reaches. A component without predecessors is reached only from inside, so in the end it has
// the grant if it has the request.

#include "engine/cycles/owcty.hpp"

#include <bit>

#include "engine/cycles/tarjan.hpp"

namespace trawl::engine {
namespace {

/// Tarjan's algorithm is worth trying after one step that removed little for so many threads. Without kept
/// edges it expands each state several times, and must wait for a step per thread.
constexpr std::uint64_t threads_per_poor_step = 4;

class Owcty {
 public:
  Owcty(Subgraph& graph, const CycleOptions& how)
      : graph_(graph), how_(how), workers_(graph.exchange().reduce(graph.space().threads(), Reduce::sum)) {}

  void run() {
    take_memory();
    keep_edges_if_possible();
    if ((how_.tarjan == CycleOptions::Tarjan::at_once || graph_.total() <= Subgraph::few_states) &&
        try_tarjan_between_steps())
      return;
    if (count_and_eliminate() == Flood::settled_by_tarjan) return;

    const Acceptance acceptance = graph_.acceptance();
    const std::uint64_t sets = (graph_.sets_in_question() & acceptance.sets) | acceptance.requests;
    std::uint64_t set = 0;
    std::uint64_t poor_steps = 0;
    for (int idle = 0; idle < std::popcount(sets) && graph_.total() != 0;) {
      if (graph_.space().checkpoint_due()) graph_.save();
      if (removed_ * 4 < graph_.total()) ++poor_steps;
      keep_edges_if_possible();
      const bool overdue = poor_steps * (graph_.edges() != nullptr ? threads_per_poor_step : 1) >= workers_;
      if ((overdue || graph_.total() <= Subgraph::few_states) && try_tarjan_between_steps()) return;
      const std::uint64_t later = sets & ~(set == 0 ? 0 : 2 * set - 1);
      set = std::uint64_t{1} << std::countr_zero(later != 0 ? later : sets);
      removed_ = 0;
      const Flood end = (set & acceptance.requests) != 0 ? drop_unanswered(set) : keep_reached_from(set);
      if (end == Flood::settled_by_tarjan) return;
      idle = removed_ == 0 ? idle + 1 : 0;
    }
  }

 private:
  enum class Flood : std::uint8_t { done, settled_by_tarjan };

  [[nodiscard]] std::uint64_t* counts() const { return counts_->data<std::uint64_t>(); }
  // Relaxed, as for flags: a count publishes nothing, and exactly one worker sees it fall to zero.
  void count_up(StateId id) const { std::atomic_ref(counts()[id]).fetch_add(1, std::memory_order_relaxed); }
  [[nodiscard]] bool count_down(StateId id) const {
    return std::atomic_ref(counts()[id]).fetch_sub(1, std::memory_order_relaxed) == 1;
  }

  /// What did not fit may do so once half of the states are gone.
  [[nodiscard]] bool worth_trying(std::uint64_t& failed_at) const {
    if (graph_.total() > failed_at / 2) return false;
    failed_at = graph_.total();
    return true;
  }

  void keep_edges_if_possible() {
    if (how_.keep_edges && graph_.edges() == nullptr && worth_trying(edges_tried_at_))
      graph_.try_to_keep_edges();
  }

  void take_memory() {
    counts_ = graph_.allocate((graph_.space().size() + 1) * sizeof(std::uint64_t));
    queue_.emplace(graph_.allocate(graph_.members().size() * sizeof(StateId)), graph_.space().threads());
  }

  bool may_try_tarjan() {
    return how_.tarjan != CycleOptions::Tarjan::never && worth_trying(tarjan_tried_at_);
  }

  /// Between steps the counts and the queue are free, and their memory serves Tarjan's algorithm.
  bool try_tarjan_between_steps() {
    if (!may_try_tarjan()) return false;
    counts_.reset();
    queue_.reset();
    if (finish_with_tarjan(graph_)) return true;
    if (graph_.exchange().size() == 1 && graph_.edges() != nullptr) {
      graph_.forget_edges();
      if (finish_with_tarjan(graph_)) return true;
    }
    take_memory();
    return false;
  }

  /// Follows the queue, layer by layer, until no rank has anything in it.
  template <class Visit>
  Flood flood(const Visit& visit) {
    const bool several_ranks = graph_.exchange().size() > 1;
    const std::uint64_t patience = graph_.exchanges_worth_gathering();
    for (std::uint64_t layers = 0; graph_.follow(queue_->take_layer(), 0, counts(), visit); ++layers) {
      if (!several_ranks || layers != patience) continue;
      // Gathering looks at the members alone, so the flags of this unfinished step do no harm.
      if (may_try_tarjan() && finish_with_tarjan(graph_)) return Flood::settled_by_tarjan;
    }
    return Flood::done;
  }

  void update(std::uint8_t required) {
    const std::uint64_t before = graph_.total();
    graph_.update(required);
    removed_ += before - graph_.total();
  }

  void queue_targets_of(std::uint64_t set) {
    queue_->clear();
    graph_.follow(graph_.members(), set, graph_.flags(), [&](unsigned worker, StateId target, bool marked) {
      if (marked && graph_.claim(target, Subgraph::reached)) queue_->push(worker, target);
    });
  }

  /// On the way it counts, for each state that stays, its edges from such states.
  Flood keep_reached_from(std::uint64_t set) {
    for (const StateId id : graph_.members()) counts()[id] = 0;
    queue_targets_of(set);
    const Flood end = flood([&](unsigned worker, StateId target, bool) {
      count_up(target);
      if (graph_.claim(target, Subgraph::reached)) queue_->push(worker, target);
    });
    if (end != Flood::done) return end;
    update(Subgraph::alive | Subgraph::reached);
    return eliminate();
  }

  Flood drop_unanswered(std::uint64_t request) {
    constexpr std::uint8_t requests = Subgraph::reached_again;
    if (!graph_.flag_sources(request, requests)) return Flood::done;
    queue_targets_of(request << 1);
    const Flood end = flood([&](unsigned worker, StateId target, bool) {
      if (graph_.claim(target, Subgraph::reached)) queue_->push(worker, target);
    });
    if (end != Flood::done) return end;
    for (const StateId id : graph_.members())
      if ((graph_.flags()[id] & requests) == 0) graph_.flags()[id] |= Subgraph::reached;
    update(Subgraph::alive | Subgraph::reached);
    return removed_ == 0 ? Flood::done : count_and_eliminate();
  }

  Flood count_and_eliminate() {
    for (const StateId id : graph_.members()) counts()[id] = 0;
    graph_.follow(graph_.members(), 0, counts(), [&](unsigned, StateId target, bool) { count_up(target); });
    return eliminate();
  }

  Flood eliminate() {
    queue_->clear();
    const auto drop = [&](unsigned worker, StateId id) {
      if (graph_.flags()[id] == 0) return;
      graph_.flags()[id] = 0;
      queue_->push(worker, id);
    };
    for (const StateId id : graph_.members()) {
      if (counts()[id] == 0) drop(0, id);
    }
    const Flood end = flood([&](unsigned worker, StateId target, bool) {
      if (count_down(target)) drop(worker, target);
    });
    if (end == Flood::done) update(Subgraph::alive);
    return end;
  }

  Subgraph& graph_;
  const CycleOptions& how_;
  std::unique_ptr<Region> counts_;
  std::optional<StateQueue> queue_;
  std::uint64_t workers_;
  std::uint64_t removed_ = 0;  ///< by the last step
  std::uint64_t edges_tried_at_ = ~std::uint64_t{0};
  std::uint64_t tarjan_tried_at_ = ~std::uint64_t{0};
};

}  // namespace

void keep_what_accepting_cycles_reach(Subgraph& graph, const CycleOptions& how) {
  if (graph.total() != 0) Owcty(graph, how).run();
  // With pairs, Tarjan's algorithm leaves more than the steps above do, and the lasso must not depend on
  // which ran.
  if (graph.total() != 0 && graph.acceptance().requests != 0)
    Owcty(graph, {CycleOptions::Tarjan::never, how.keep_edges}).run();
}

}  // namespace trawl::engine
