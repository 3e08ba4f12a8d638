// The two steps of owcty.cpp, for when its lists and counts do not fit into memory. The states that are due
// for expansion carry a flag, and are found by going round the array of flags. Counts are short, and one that
// has reached its top stays there. So this removes fewer states than the full algorithm, which then goes on
// from here.

#include "engine/cycles/thinning.hpp"

#include <bit>
#include <cstring>
#include <limits>

#include "engine/cycles/subgraph.hpp"

namespace trawl::engine {
namespace {

constexpr std::size_t sources_per_thinning_round = 1 << 16;
/// It stops after a turn of all sets that removes fewer than the states divided by this.
constexpr std::uint64_t states_per_worthwhile_removal = 16;

/// Flags and counts change by relaxed atomic operations, as in a Subgraph.
class Thinning {
 public:
  Thinning(StateSpace& space, std::uint8_t* flags)
      : space_(space),
        flags_(flags, space.size()),
        counts_(space.side_array<Count>()),
        made_due_(space.threads()) {
    if (!counts_) throw CutShort{Stop::memory_limit};
  }

  void run(std::uint64_t sets) {
    make_due([](StateId) { return true; });
    expand_due([&](unsigned, const NumberedEdge& edge) { count(edge.target, 1); });
    std::uint64_t left = eliminate();
    for (std::uint64_t before = no_state;
         left != 0 && before - left > left / states_per_worthwhile_removal;) {
      before = left;
      for (std::uint64_t rest = sets; rest != 0 && left != 0; rest &= rest - 1) {
        keep_reached_from(std::uint64_t{1} << std::countr_zero(rest));
        left = eliminate();
      }
    }
  }

 private:
  using Count = std::uint16_t;
  static constexpr std::uint8_t due = 8;

  /// True if that brings it to zero.
  bool count(StateId id, int change) const {
    std::atomic_ref held((*counts_)[id]);
    for (Count now = held.load(std::memory_order_relaxed); now != std::numeric_limits<Count>::max();)
      if (held.compare_exchange_weak(now, static_cast<Count>(now + change), std::memory_order_relaxed))
        return now + change == 0;
    return false;
  }

  /// Gives a state that has just these flags the others, and makes it due.
  void change(unsigned worker, StateId id, std::uint8_t from, std::uint8_t to) {
    std::atomic_ref held(flags_[id]);
    if (held.load(std::memory_order_relaxed) == from &&
        held.compare_exchange_strong(from, to | due, std::memory_order_relaxed))
      ++made_due_[worker].value;
  }

  /// Of the living states.
  template <class Wanted>
  void make_due(Wanted wanted) {
    for (StateId id = 0; id < flags_.size(); ++id) {
      if (flags_[id] == 0 || !wanted(id)) continue;
      flags_[id] |= due;
      ++made_due_[0].value;
    }
  }

  /// Until no state on any rank is due.
  template <class Visit>
  void expand_due(Visit visit) {
    std::vector<StateId> sources;
    for (std::uint64_t waiting = 0, id = 0;; waiting -= sources.size()) {
      for (auto& made : made_due_) waiting += std::exchange(made.value, 0);
      if (!space_.exchange().any(waiting != 0)) return;
      sources.clear();
      for (; sources.size() < std::min(waiting, sources_per_thinning_round); ++id) {
        id = skip_idle(id);
        flags_[id] &= ~due;
        sources.push_back(id);
      }
      Subgraph::require(
          space_.visit_edges(sources, [&](unsigned worker, std::span<const NumberedEdge> edges) {
            for (const NumberedEdge& edge : edges) prefetch_line(&(*counts_)[edge.target]);
            for (const NumberedEdge& edge : edges) visit(worker, edge);
          }));
    }
  }

  /// The next state that is due, going round. There must be one.
  [[nodiscard]] StateId skip_idle(StateId id) const {
    for (;; ++id) {
      for (std::uint64_t eight = 0; id + sizeof eight <= flags_.size(); id += sizeof eight) {
        std::memcpy(&eight, &flags_[id], sizeof eight);
        if ((eight & due * 0x0101010101010101) != 0) break;
      }
      if (id == flags_.size()) id = 0;
      if ((flags_[id] & due) != 0) return id;
    }
  }

  /// Counts anew the edges into each state that stays.
  void keep_reached_from(std::uint64_t set) {
    constexpr std::uint8_t reached = Subgraph::alive | Subgraph::reached;
    make_due([](StateId) { return true; });
    expand_due([&](unsigned, const NumberedEdge& edge) {
      std::atomic_ref held(flags_[edge.target]);
      if ((edge.marks & set) != 0 && held.load(std::memory_order_relaxed) != 0)
        held.fetch_or(reached, std::memory_order_relaxed);
    });
    std::ranges::fill(counts_->values(), 0);
    make_due([&](StateId id) { return flags_[id] == reached; });
    expand_due([&](unsigned worker, const NumberedEdge& edge) {
      count(edge.target, 1);
      change(worker, edge.target, Subgraph::alive, reached);
    });
    for (std::uint8_t& flag : flags_) flag = flag == reached ? Subgraph::alive : 0;
  }

  /// Returns how many states are left on all ranks.
  std::uint64_t eliminate() {
    for (StateId id = 0; id < flags_.size(); ++id)
      if ((*counts_)[id] == 0) change(0, id, Subgraph::alive, 0);
    expand_due([&](unsigned worker, const NumberedEdge& edge) {
      if (count(edge.target, -1)) change(worker, edge.target, Subgraph::alive, 0);
    });
    return space_.exchange().reduce(static_cast<std::uint64_t>(std::ranges::count(flags_, Subgraph::alive)),
                                    Reduce::sum);
  }

  StateSpace& space_;
  const std::span<std::uint8_t> flags_;
  const std::optional<SideArray<Count>> counts_;
  std::vector<WorkerOwn<std::uint64_t>> made_due_;
};

}  // namespace

void thin_out(StateSpace& space, std::uint8_t* alive, std::uint64_t sets) {
  Thinning(space, alive).run(sets);
}

}  // namespace trawl::engine
