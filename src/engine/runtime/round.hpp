#pragma once

#include "engine/common/faults.hpp"
#include "engine/runtime/pass.hpp"
#include "engine/runtime/proviso.hpp"
#include "engine/runtime/state_router.hpp"

namespace trawl::engine {

/// One piece of work for all ranks together: expand some states, and take the successors to their owners.
struct Round {
  enum class Kind : std::uint8_t {
    initial,  ///< store the initial states; every rank makes them all and keeps its own
    level,    ///< store the successors
    rest,     ///< store those that partial expansions left out; it ends every level that has a proviso
    pass,     ///< look them up, for `pass`
    edges,    ///< look them up, for `visit_edges`; only in a PackedStore
  };
  Kind kind = Kind::level;
  /// The sources: these ids, or these positions of `list`.
  IdRange range;
  const StateId* list = nullptr;
  /// The states below this id belong to finished levels.
  StateId stored = 0;
  /// For a level and its rest. Without one, partial expansions are completed at once.
  Proviso* proviso = nullptr;
  /// Seeing one of these halts the round.
  Faults stopping = 0;
  const Pass* pass = nullptr;
  const EdgeVisitor* visit_edges = nullptr;

  [[nodiscard]] bool stores() const { return kind != Kind::pass && kind != Kind::edges; }
  /// Its expansions may be partial, and it asks their successors' owners for the proviso.
  [[nodiscard]] bool reduces() const { return kind == Kind::level && proviso != nullptr; }
  /// Null unless it reduces.
  [[nodiscard]] Proviso* asking_proviso() const { return reduces() ? proviso : nullptr; }
};

/// What all parts of one Worker share.
struct WorkerContext {
  const unsigned index;
  const int rank;
  const int ranks;
  StateRouter& router;
  StateRouter::Sender sender;
  const Round* round = nullptr;
  Tally tally;

  void halt_at_stopping_fault() {
    if ((tally.faults() & round->stopping) != 0) router.halt(Stop::fault);
  }
};

/// One thread's part in a round.
class Expander {
 public:
  virtual ~Expander() = default;
  virtual void expand(std::span<const StateId> sources) = 0;
  /// Deals with a batch that an Expander of the same kind has sent. It may be called from within expand().
  virtual void receive(const StateRouter::Arrival& batch) = 0;
  /// For when what was stored or sent may have been dropped.
  virtual void forget_recent() = 0;
};

}  // namespace trawl::engine
