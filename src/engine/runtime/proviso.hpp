// The proviso of partial-order reduction. An ample set puts the other steps off, and a search must not do so
// for ever. The rule is that of Bošnački and Holzmann (2005) for breadth-first search, made independent of
// the order of work: a partial expansion stands only if one of its successors is new to the next level.
// Otherwise the state is expanded in full.
//
// It is sound because depths cannot rise for ever. From any state, successors that are new to the next level
// lead to a state that was expanded in full. A step that was put off is independent of all steps on the way,
// so it is still enabled there, and is taken. Whether a state is new to the next level depends on the
// finished levels alone, so every machine expands the same states.

#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "engine/common/options.hpp"
#include "engine/common/state_id.hpp"
#include "engine/keys/key.hpp"
#include "engine/net/exchange.hpp"
#include "engine/stepping/scanner.hpp"

namespace trawl::engine {

/// Applies the rule to one slice of a level at a time, whose size bounds its memory.
class Proviso {
 public:
  /// In place of a source, on an edge that is known not to be ample.
  static constexpr StateId not_ample = no_state;

  Proviso(Exchange& exchange, unsigned threads) : exchange_(exchange), notes_(threads) {}

  /// The states below `stored` belong to finished levels.
  void begin(IdRange slice, StateId stored);

  // Only the thread that expands a state may call these two about it.
  void note_partial(StateId source) { partial_[source - first_] = 1; }
  [[nodiscard]] bool is_partial(StateId source) const { return partial_[source - first_] != 0; }

  /// On the rank that owns `successor`, which is the id that inserting it gave. For another rank's source it
  /// adds to the worker's reply.
  void note_successor(unsigned worker, int source_rank, StateId source, StateId successor) {
    if (source == not_ample || successor < stored_ || successor == no_state) return;
    if (source_rank == rank_) {
      note_leads_on(source);
    } else {
      notes_[worker].reply.sources.push_back(source);
    }
  }

  /// What the owner has to say to one batch.
  struct Reply {
    std::vector<StateId> sources;  ///< those with a successor that is new to the next level
    bool deferred = false;         ///< further ones may follow from settle()
  };
  [[nodiscard]] Reply take_reply(unsigned worker) { return std::exchange(notes_[worker].reply, {}); }
  /// On the rank that asked, from any thread.
  void note_reply(ByteView sources, bool deferred);

  /// In place of note_successor(), where the store cannot tell yet whether the successor is old.
  void note_unchecked_successor(unsigned worker, int source_rank, StateId source, const KeyWord* key,
                                std::size_t words);
  /// What those notes take.
  [[nodiscard]] std::uint64_t bytes() const;
  [[nodiscard]] std::uint64_t bytes_of(unsigned worker) const {
    return notes_[worker].unchecked.size() * sizeof(Source) + notes_[worker].keys.size() * sizeof(KeyWord);
  }
  /// Some of this rank's states have unchecked successors, here or elsewhere.
  [[nodiscard]] bool is_deferred() const { return deferred_.load(std::memory_order_relaxed); }
  /// Is given `in_question` and `is_old`, as for a FoldPoint.
  using Check = std::function<Stop(std::span<KeyWord>, std::function<void(std::size_t)>)>;
  /// Collective. Has `check` tell which unchecked successors are old, and reports the others to their
  /// sources.
  [[nodiscard]] Stop settle(const Check& check);

  /// For states that are to be expanded again.
  void forget(std::span<const StateId> sources);
  /// Once all replies have come: appends this rank's states that must be expanded in full, each only once.
  void take_incomplete(std::vector<StateId>& states);

  /// The rule for a search on one thread. `visit` says whether the edge's target is new to the next level.
  static Expansion expand(Scanner& scanner, StateView state,
                          const std::function<bool(const Edge& edge, StateView target)>& visit);

 private:
  struct Source {
    int rank;
    StateId id;
  };
  struct alignas(64) WorkerNotes {
    Reply reply;
    std::vector<Source> unchecked;
    std::vector<KeyWord> keys;  ///< of the successor, for each of those
  };

  /// Relaxed: it is read only after the threads have joined.
  void note_leads_on(StateId source) {
    std::atomic_ref(leads_on_[source - first_]).store(1, std::memory_order_relaxed);
  }

  Exchange& exchange_;
  const int rank_ = exchange_.rank();
  StateId first_ = 0;
  StateId stored_ = 0;
  // By state of the slice.
  std::vector<std::uint8_t> partial_;
  std::vector<std::uint8_t> leads_on_;
  std::vector<WorkerNotes> notes_;
  std::atomic<bool> deferred_ = false;  // relaxed, likewise
};

}  // namespace trawl::engine
