#pragma once

#include <array>
#include <memory>
#include <vector>

#include "engine/common/faults.hpp"
#include "engine/runtime/pass.hpp"
#include "engine/runtime/sent_cache.hpp"
#include "engine/runtime/state_router.hpp"
#include "engine/stepping/scanner.hpp"
#include "engine/store/store.hpp"

namespace trawl::engine {

/// Under partial-order reduction, a byte of these per state of the level. A state that is `partial` and not
/// `excused` must be expanded in full.
namespace proviso {
inline constexpr std::uint8_t partial = 1;
inline constexpr std::uint8_t excused = 2;  ///< one of its successors is new to the next level
}  // namespace proviso

/// One round of work: expand some states, and take the successors to their owners.
struct Round {
  enum class Kind : std::uint8_t {
    initial,  ///< store the initial states; every rank makes them all and keeps its own
    level,    ///< store the successors
    rest,     ///< store those that partial expansions left out, where the proviso demands it
    pass,     ///< look them up, for a Pass
  };
  Kind kind = Kind::level;
  /// The sources: these ids, or these positions of `list`.
  IdRange range;
  const StateId* list = nullptr;
  const Pass* pass = nullptr;
  /// The states below this id belong to finished levels.
  StateId stored = 0;
  /// By position in `range`. Only the thread that expands a state writes its byte during a round.
  std::uint8_t* proviso = nullptr;
  /// Seeing one of these halts the round.
  Faults stopping = 0;
};

/// What rounds came across.
struct Tally {
  std::uint64_t transitions = 0;
  unsigned edge_flags = 0;
  bool deadlock = false;

  [[nodiscard]] Faults faults() const {
    return faults_in(edge_flags) | (deadlock ? fault_bit(Fault::deadlock) : 0);
  }
  void add(const Tally& other) {
    transitions += other.transitions;
    edge_flags |= other.edge_flags;
    deadlock = deadlock || other.deadlock;
  }
};

/// Tells a rank that the state at this position of its level is excused.
struct Excuse {
  int rank;
  std::uint64_t position;
};

/// One thread's means and buffers.
class alignas(64) Worker {
 public:
  Worker(unsigned index, const Model& model, const Exchange& exchange, StateRouter& router,
         unsigned hash_bits);

  /// Null lets go of the store.
  void attach(Store* store);
  [[nodiscard]] Store::Handle& handle() { return *handle_; }
  [[nodiscard]] Stepper& stepper() { return *stepper_; }
  [[nodiscard]] Scanner& scanner() { return scanner_; }

  /// Calls `visit(id, state)` for each id. It must not use this worker's handle.
  template <class Visit>
  void read(IdRange range, Visit visit) {
    for (StateId id = range.begin; id < range.end;) {
      sources_.clear();
      for (StateId next = id; next < std::min(range.end, id + largest_batch); ++next)
        sources_.push_back(next);
      for (const StateView state : handle_->read(sources_)) visit(id++, state);
    }
  }

  void begin(const Round& round) { round_ = &round; }
  /// Does part of the round's range.
  void expand(IdRange piece);
  /// Deals with the batches that have arrived. False if there were none.
  bool receive();
  [[nodiscard]] const StateRouter::Stall& stall() const { return stall_; }
  void forget_sent() { sent_.forget(); }

  Tally tally;
  std::vector<Excuse> excuses;
  Clock::duration time_busy{};
  Clock::duration time_stalled{};  ///< part of time_busy

 private:
  /// States, each with a payload or null.
  struct Batch {
    std::array<Candidate, largest_batch> states;
    std::array<const std::byte*, largest_batch> payloads;
    std::size_t count = 0;
  };
  static constexpr std::size_t edge_capacity = 256;
  /// Origins are written this many at a time, which spares a branch that is hard to predict.
  static constexpr std::size_t origin_stride = 8;
  static constexpr std::size_t hash_stride = 20;

  void choose_sources(IdRange piece);
  void expand_states();
  void note_origins();
  void hash_edges();
  void flush();
  void collect_for_storing();
  void collect_for_pass();
  void set_aside_foreign();
  void send_foreign();
  void deliver(const Batch& batch, int from);

  const unsigned index_;
  const int rank_;
  const int ranks_;
  const unsigned hash_bits_;
  StateRouter& router_;
  std::unique_ptr<Stepper> stepper_;
  Scanner scanner_;
  std::unique_ptr<Store::Handle> handle_;

  const Round* round_ = nullptr;

  std::vector<StateId> sources_;
  /// The sources that are in hand, and the one being expanded.
  const StateId* ids_ = nullptr;
  std::span<const StateView> states_;
  std::uint32_t current_ = 0;

  Successors successors_;
  /// For each edge, its source's index in states_.
  std::array<std::uint32_t, edge_capacity + origin_stride> origins_{};
  std::size_t origins_known_ = 0;
  /// For each edge, its target's hash, or 0.
  std::array<std::uint64_t, edge_capacity> hashes_{};
  std::size_t hashes_known_ = 0;
  StateId last_source_ = no_state;
  std::uint32_t choice_ = 0;

  Batch outbound_;
  std::vector<std::uint64_t> payload_words_;
  std::size_t payload_size_ = 0;
  std::array<RoutedState, edge_capacity> foreign_;
  std::size_t foreign_count_ = 0;
  std::vector<std::uint16_t> letters_for_;  ///< by rank; zero between flushes
  SentCache sent_;
  Bytes spare_;

  Bytes arrived_;
  Batch inbound_;
  Backoff backoff_;
  const StateRouter::Stall stall_;
};

}  // namespace trawl::engine
