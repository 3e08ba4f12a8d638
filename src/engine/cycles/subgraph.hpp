#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/prefetch.hpp"
#include "engine/cycles/acceptance.hpp"
#include "engine/cycles/state_queue.hpp"
#include "engine/passes/edge_table.hpp"
#include "engine/passes/mail.hpp"
#include "engine/passes/workspace.hpp"

namespace trawl::engine {

/// The states that may still lie on an accepting cycle, and their edges. Unless a function says otherwise,
/// all ranks call it together, and it may throw CutShort.
///
/// Workers change flags by relaxed atomic operations. Nothing else is published through a flag, and the end
/// of each parallel loop orders it before the next.
class Subgraph {
 public:
  /// Bits of a state's flags.
  static constexpr std::uint8_t alive = 1;
  static constexpr std::uint8_t reached = 2;
  static constexpr std::uint8_t reached_again = 4;

  /// Up to this many states, one thread is done before the others would have agreed on anything.
  static constexpr std::uint64_t few_states = 20'000;

  enum class Start : std::uint8_t {
    candidates,  ///< the states that a checkpoint has saved, or else those for which Stepper::may_recur()
                 ///< holds
    all_states,  ///< for a question beside the search's own, whose members are never saved
  };

  Subgraph(StateSpace& space, Acceptance acceptance, Start start = Start::candidates);

  [[nodiscard]] StateSpace& space() const { return space_; }
  [[nodiscard]] Exchange& exchange() const { return exchange_; }
  [[nodiscard]] Acceptance acceptance() const { return acceptance_; }

  /// This rank alone. One more entry than there are states, for EdgeTable's target that stands for none.
  [[nodiscard]] std::uint8_t* flags() const { return flags_->data<std::uint8_t>(); }
  /// This rank alone, any worker. True for the one call that sets the flag on a living state.
  [[nodiscard]] bool claim(StateId id, std::uint8_t flag) const {
    std::atomic_ref<std::uint8_t> held(flags()[id]);
    return (held.load(std::memory_order_relaxed) & (alive | flag)) == alive &&
           (held.fetch_or(flag, std::memory_order_relaxed) & flag) == 0;
  }

  /// This rank's living states, in order, as of the last update().
  [[nodiscard]] std::span<const StateId> members() const {
    return {members_->data<StateId>(), member_count_};
  }
  /// The same for all ranks together.
  [[nodiscard]] std::uint64_t total() const { return total_; }
  /// So many exchanges between ranks take about as long as one thread needs for all members.
  [[nodiscard]] std::uint64_t exchanges_worth_gathering() const {
    constexpr std::uint64_t members_per_exchange = 256;
    constexpr std::uint64_t exchanges_to_gather = 64;
    return total_ / members_per_exchange + exchanges_to_gather;
  }
  /// Keeps the members that have all of these flags, and clears every flag but `alive`.
  void update(std::uint8_t required = alive);
  /// Sets the flag on the members whose edges have the mark, which all or none of a state's edges do. Returns
  /// whether there is such a member.
  bool flag_sources(std::uint64_t mark, std::uint8_t flag);
  /// Adds the members to the checkpoint, if there is one. Any later set of members leads to the same end, so
  /// nothing else need be saved.
  bool save();

  [[nodiscard]] std::unique_ptr<Region> allocate(std::size_t bytes);
  [[nodiscard]] StateQueue make_queue() {
    return {allocate(member_count_ * sizeof(StateId)), space_.threads()};
  }

  /// Records the members' edges, if every rank has the memory.
  void try_to_keep_edges();
  void forget_edges() { edges_.reset(); }
  /// Null, on all ranks alike, unless the edges are kept.
  [[nodiscard]] const EdgeTable* edges() const { return edges_.get(); }
  /// The sets that some edge lacks, of those that have been followed or kept. No cycle can miss the others.
  [[nodiscard]] std::uint64_t sets_in_question();

  /// For each edge from `sources`, calls `visit(worker, target, marked)` on the rank that owns the target,
  /// living or not. `marked` says that the edge is in one of `sets`. `touched` is an array by state that
  /// `visit` uses, for prefetching. False if no rank had any source.
  template <class T, class Visit>
  bool follow(std::span<const StateId> sources, std::uint64_t sets, const T* touched, const Visit& visit) {
    const std::uint64_t most = most_on_any_rank(sources.size());
    if (most == 0) return false;
    if (!edges_) {
      follow_by_expanding(sources, sets, visit);
      return true;
    }
    const std::uint64_t slice = sources_per_worker * space_.threads();
    for (std::uint64_t done = 0; done < most; done += slice) {
      if (done != 0) most_on_any_rank(slice);
      const auto rest = sources.subspan(std::min<std::size_t>(done, sources.size()));
      const auto part = rest.first(std::min<std::size_t>(slice, rest.size()));
      in_pieces(part.size(), [&](unsigned worker, IdRange piece) {
        follow_kept(worker, part.subspan(piece.begin, piece.size()), sets, touched, visit);
      });
      if (!several_ranks_) continue;
      const std::vector<Hop> arrived = deliver(exchange_, hops_);
      in_pieces(arrived.size(), [&](unsigned worker, IdRange piece) {
        for (std::size_t i = piece.begin; i < piece.end; ++i) {
          if (i + distance < piece.end) prefetch_line(touched + arrived[i + distance].target);
          visit(worker, StateId{arrived[i].target}, arrived[i].marked != 0);
        }
      });
    }
    return true;
  }

  /// This rank alone. Little work is done at once, without waking the other threads.
  template <class Body>
  void in_pieces(std::size_t count, const Body& body) {
    if (count < narrow) {
      body(0U, IdRange{0, count});
    } else {
      space_.for_each({0, count}, body);
    }
  }

  /// Turns the result of a pass into CutShort.
  static void require(Stop stop) {
    if (stop != Stop::none) throw CutShort{stop};
  }

 private:
  static constexpr std::size_t narrow = 256;
  static constexpr std::uint64_t sources_per_worker = std::uint64_t{1} << 15;
  static constexpr std::size_t distance = 8;

  /// An edge on its way to another rank.
  struct Hop {
    EdgeTable::Node target;
    std::uint32_t rank : 31;
    std::uint32_t marked : 1;
  };

  template <class T, class Visit>
  void follow_kept(unsigned worker, std::span<const StateId> sources, std::uint64_t sets, const T* touched,
                   const Visit& visit) {
    const EdgeTable& table = *edges_;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      // Three reads depend on each other, so each is asked for some sources ahead of the next.
      if (i + 3 * distance < sources.size()) {
        prefetch_line(&table.first(sources[i + 3 * distance]));
        prefetch_line(&table.target(table.first(sources[i + 2 * distance])));
        for (const auto target : table.targets(sources[i + distance])) prefetch_line(touched + target);
      }
      const std::uint64_t end = table.first(sources[i] + 1);
      for (std::uint64_t edge = table.first(sources[i]); edge < end; ++edge) {
        const bool marked = sets != 0 && (sets & ~table.label(edge)) != 0;
        if (!several_ranks_ || table.rank(edge) == rank_) {
          visit(worker, StateId{table.target(edge)}, marked);
        } else {
          hops_[worker].value.push_back({table.target(edge), table.rank(edge), marked});
        }
      }
    }
  }

  void follow_by_expanding(std::span<const StateId> sources, std::uint64_t sets,
                           const std::function<void(unsigned, StateId, bool)>& visit);
  /// Also where the ranks agree to stop.
  std::uint64_t most_on_any_rank(std::uint64_t count);

  StateSpace& space_;
  Exchange& exchange_;
  Acceptance acceptance_;
  Start start_;
  std::uint32_t rank_;
  bool several_ranks_;
  std::unique_ptr<Region> flags_;
  std::unique_ptr<Region> members_;
  std::size_t member_count_ = 0;
  std::uint64_t total_ = 0;
  std::unique_ptr<EdgeTable> edges_;
  std::vector<WorkerOwn<std::vector<Hop>>> hops_;
  std::vector<WorkerOwn<std::uint64_t>> lacking_;
  std::uint64_t since_clock_ = 0;
};

}  // namespace trawl::engine
