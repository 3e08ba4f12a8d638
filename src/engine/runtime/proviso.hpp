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

#include <cstdint>
#include <functional>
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

  Proviso(Exchange& exchange, unsigned threads) : exchange_(exchange), acks_(threads) {}

  /// The states below `stored` belong to finished levels.
  void begin(IdRange slice, StateId stored);

  // Only the thread that expands a state may call these two about it.
  void note_partial(StateId source) { flags_[source - first_] |= partial; }
  [[nodiscard]] bool is_partial(StateId source) const { return (flags_[source - first_] & partial) != 0; }

  /// On the rank that owns `successor`, which is the id that inserting it gave. On the source's own rank,
  /// only the thread that expands the source may call it.
  void note_successor(unsigned worker, int source_rank, StateId source, StateId successor) {
    if (source == not_ample || successor < stored_ || successor == no_state) return;
    if (source_rank == rank_) {
      flags_[source - first_] |= leads_on;
    } else {
      acks_[worker].list.push_back({source_rank, source});
    }
  }

  /// In place of note_successor(), where the store cannot tell yet whether the successor is old.
  void note_unchecked_successor(unsigned worker, int source_rank, StateId source, const KeyWord* key,
                                std::size_t words);
  /// What those notes take.
  [[nodiscard]] std::uint64_t bytes() const;
  [[nodiscard]] std::uint64_t bytes_of(unsigned worker) const {
    return acks_[worker].list.size() * sizeof(Ack) + acks_[worker].keys.size() * sizeof(KeyWord);
  }
  /// Has `check` tell which of their keys are old, and forgets those. It is given `in_question` and `is_old`.
  [[nodiscard]] Stop check_successors(
      std::size_t words,
      const std::function<Stop(std::span<KeyWord>, std::function<void(std::size_t)>)>& check);

  /// Collective, once all of the slice is expanded: this rank's states that must be expanded in full.
  [[nodiscard]] std::vector<StateId> states_to_complete();

  /// The rule for a search on one thread. `visit` says whether the edge's target is new to the next level.
  static Expansion expand(Scanner& scanner, StateView state,
                          const std::function<bool(const Edge& edge, StateView target)>& visit);

 private:
  static constexpr std::uint8_t partial = 1;
  static constexpr std::uint8_t leads_on = 2;

  /// Tells a rank that a successor of this state is new to the next level.
  struct Ack {
    int rank;
    StateId source;
  };
  struct alignas(64) WorkerAcks {
    std::vector<Ack> list;
    /// If successors are unchecked, the key for each of them.
    std::vector<KeyWord> keys;

    void widen(std::size_t words);
  };

  Exchange& exchange_;
  const int rank_ = exchange_.rank();
  StateId first_ = 0;
  StateId stored_ = 0;
  std::vector<std::uint8_t> flags_;
  std::vector<WorkerAcks> acks_;
};

}  // namespace trawl::engine
