#pragma once

#include <memory>
#include <numeric>
#include <optional>
#include <vector>

#include "engine/runtime/byte_expander.hpp"
#include "engine/runtime/key_expander.hpp"
#include "engine/runtime/partitioned_store.hpp"
#include "engine/stepping/scanner.hpp"

namespace trawl::engine {

/// One thread's Stepper, its handle on the store, and its Expanders.
class alignas(64) Worker {
 public:
  Worker(unsigned index, const Model& model, const SearchOptions& options, const Exchange& exchange,
         StateRouter& router);

  /// Null lets go of the store.
  void attach(PartitionedStore* store);
  [[nodiscard]] Stepper& stepper() { return *stepper_; }
  [[nodiscard]] Scanner& scanner() { return scanner_; }

  /// Calls `visit(id, state)` for each id. It must not read other states through this worker.
  template <class Visit>
  void read(IdRange range, Visit visit) {
    for (StateId id = range.begin; id < range.end;) {
      sources_.clear();
      for (StateId next = id; next < std::min(range.end, id + largest_batch); ++next)
        sources_.push_back(next);
      for (const StateView state : handle_->read(sources_)) visit(id++, state);
    }
  }

  /// Likewise for those states of a PackedStore that have an edge to the key.
  template <class Visit>
  void read_sources_of(const KeyWord* key, IdRange range, Visit visit) {
    sources_.resize(range.size());
    std::iota(sources_.begin(), sources_.end(), range.begin);
    for (const StateId id : key_stepper()->sources_of(key, sources_)) read({id, id + 1}, visit);
  }
  /// Null unless the store is packed.
  [[nodiscard]] KeyStepper* key_stepper() { return key_expander_ ? &key_expander_->stepper() : nullptr; }

  void begin(const Round& round);
  /// Does part of the round's range, of at most `most_sources`.
  void expand(IdRange chunk);
  /// Deals with the batches that have arrived. False if there were none.
  bool receive();
  [[nodiscard]] StateRouter::Sender& sender() { return context_.sender; }
  /// As Expander::forget_recent().
  void forget_recent();

  /// Hands over what the rounds since the last call have found.
  void report(Tally& tally, std::vector<StateId>& postponed, UnknownValues& unknown);

  Clock::duration time_busy{};
  Clock::duration time_stalled{};  ///< part of time_busy

 private:
  /// For when a batch cannot be sent yet, or the round waits for other ranks.
  void receive_or_rest();

  const SearchOptions& options_;
  WorkerContext context_;
  std::unique_ptr<Stepper> stepper_;
  Scanner scanner_;

  std::unique_ptr<Store::Handle> handle_;
  std::optional<ByteExpander> byte_expander_;
  std::unique_ptr<KeyExpander> key_expander_;
  Expander* expander_ = nullptr;  ///< the one for this round

  std::vector<StateId> sources_;
  Bytes arrived_;
  Backoff backoff_;
};

}  // namespace trawl::engine
