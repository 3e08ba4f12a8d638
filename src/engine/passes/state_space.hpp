#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "engine/bfs/search.hpp"
#include "engine/common/memory.hpp"
#include "engine/runtime/pass.hpp"

namespace trawl::engine {

/// A value per state of this rank, all bytes zero at first, charged to the search's memory. Threads that
/// share an element use std::atomic_ref. It must not outlive what made it.
template <class T>
requires std::is_trivially_copyable_v<T>
class SideArray {
 public:
  SideArray() = default;
  SideArray(std::unique_ptr<Region> region, std::size_t size)
      : region_(std::move(region)), values_(region_->data<T>(), size) {}

  [[nodiscard]] T& operator[](StateId id) const noexcept { return values_[id]; }
  [[nodiscard]] std::span<T> values() const noexcept { return values_; }

 private:
  std::unique_ptr<Region> region_;
  std::span<T> values_;
};

class Explorer;
struct StateAtDepth;

/// A model's states, spread over the ranks: the breadth-first search, and what it leaves for later passes.
/// All ranks call the functions marked "collective" together. Call nothing from within a pass but the const
/// functions.
class StateSpace {
 public:
  /// The model and the exchange must outlive it. Passes and find() need an exact store.
  StateSpace(const Model& model, Exchange& exchange, SearchOptions options);
  ~StateSpace();

  /// Collective; once, before all else.
  SearchResult explore();
  /// Collective. Brings the times, statistics and store size of explore()'s result up to date after passes.
  void update_statistics(SearchResult& result);

  /// Collective, before anything goes by ids. If states are folded, passes
  /// would unfold them, and this spares that memory: it gives them their numbers in the diagram as ids.
  /// level() and depth_of() then speak of second ids, which serve only to read the states.
  [[nodiscard]] Stop renumber();

  /// This rank alone. A space of the same model that is not explored, but holds just the states from `next`,
  /// the shallowest first. It has one thread, and `memory` bytes of its own. Null if they do not fit.
  [[nodiscard]] std::unique_ptr<StateSpace> excerpt(Exchange& alone, std::uint64_t memory,
                                                    std::function<std::optional<StateAtDepth>()> next) const;

  [[nodiscard]] Exchange& exchange() const;
  [[nodiscard]] unsigned threads() const;
  /// The worker's own, which passes use too: not for use inside one.
  [[nodiscard]] Stepper& stepper(unsigned worker);

  /// Collective, also between levels. As SearchResult::coverage, so far.
  [[nodiscard]] std::vector<std::uint8_t> coverage();

  /// This rank's states are [0, size()).
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] IdRange all() const { return {0, size()}; }
  /// The same on every rank. Level d holds the states at distance d from the initial ones.
  [[nodiscard]] std::uint64_t levels() const;
  [[nodiscard]] IdRange level(std::uint64_t depth) const;
  [[nodiscard]] std::uint64_t depth_of(StateId id) const;

  /// This rank alone: the ids of a level's states, also after renumber().
  [[nodiscard]] std::vector<StateId> ids_in_level(std::uint64_t depth);

  [[nodiscard]] State state(StateId id) const;
  [[nodiscard]] int owner(StateView state) const;
  /// Nothing unless this rank stores the state. Before the first pass, each call may have to read all states.
  [[nodiscard]] std::optional<StateId> find(StateView state) const;
  /// Much faster for many states: writes each one's id, or no_state. The states need Successors::slack.
  void find(std::span<const StateView> states, StateId* ids) const;
  /// This rank alone: Stop::interrupted, Stop::time_limit, or else Stop::none.
  [[nodiscard]] Stop stop_due() const;

  /// Collective. Nothing, on all ranks, if one of them lacks the memory.
  template <class T>
  [[nodiscard]] std::optional<SideArray<T>> side_array() {
    std::unique_ptr<Region> region = allocate(size() * sizeof(T));
    if (!region) return std::nullopt;
    return SideArray<T>(std::move(region), size());
  }
  /// Collective. Zeroed memory within the limit; null, on all ranks, if one of them lacks it.
  [[nodiscard]] std::unique_ptr<Region> allocate(std::size_t bytes);
  /// Collective. Some rank lacks so much memory, or SearchOptions::folding says to act as if it did.
  [[nodiscard]] bool is_short_of(std::uint64_t bytes);
  /// For Regions that grow on one rank alone.
  [[nodiscard]] MemoryBudget& budget();

  /// Collective. Partial expansions are completed. Anything but Stop::none, on all ranks alike, means
  /// that time or an interrupt cut the pass short. On one rank, a pass over few states costs no barrier.
  [[nodiscard]] Stop pass(IdRange sources, const Pass& pass);
  [[nodiscard]] Stop pass(std::span<const StateId> sources, const Pass& pass);

  /// Collective. Like a pass, for those who need only the ends and marks of the edges between stored states.
  [[nodiscard]] Stop visit_edges(std::span<const StateId> sources, const EdgeVisitor& visit);

  /// This rank alone: calls `body` for pieces of the range, on all threads.
  void for_each(IdRange range, const std::function<void(unsigned worker, IdRange piece)>& body);
  /// This rank alone: calls `body` for each state of the range, on all threads. Much quicker than state().
  void for_each_state(IdRange range, const std::function<void(unsigned worker, StateId, StateView)>& body);
  /// This rank alone: writes a byte for each state, 1 if Stepper::may_recur() holds.
  void mark_recurring(std::uint8_t* marks);
  /// This rank alone: calls `body` once for each index below `count`, on all threads. For long tasks.
  void for_tasks(std::uint64_t count, const std::function<void(unsigned worker, std::uint64_t index)>& body);

  /// Collective, with the same stored state on all ranks. A shortest path to it, the same on every machine.
  [[nodiscard]] Path path_to(StateView target);

  // For work that follows a complete exploration, and that shrinks a set of states. All three are collective,
  // and do nothing without SearchOptions::checkpoint.

  [[nodiscard]] bool checkpoint_due();
  /// Saves the exploration, and if `survives` is given, the set and a number that says how far the work has
  /// come. `survives` is called on many threads. False if nothing was saved.
  bool save(const std::function<bool(StateId)>& survives = {}, std::uint64_t stage = 0);
  /// Calls `survives` for this rank's part of the set that was saved last, and returns its stage.
  [[nodiscard]] std::optional<std::uint64_t> load_survivors(const std::function<void(StateId)>& survives);

 private:
  const Model& model_;
  std::unique_ptr<Explorer> explorer_;
  bool finds_quickly_ = false;  ///< on all ranks
};

}  // namespace trawl::engine
