#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/common/faults.hpp"
#include "engine/common/state_id.hpp"
#include "engine/stepping/factored_steps.hpp"
#include "engine/store/packed_store.hpp"

namespace trawl::engine {

/// Expands the states of a PackedStore, for one thread. There are two ways: FactoredSteps, if the model has
/// them, and the model's Stepper between unpacking and packing. It times both, and mostly takes the faster.
class KeyStepper {
 public:
  /// Takes edges. `sources` has the id for each SourceIndex.
  using Consumer = std::function<void(KeyEdges& edges, const SourceBatch& batch, const StateId* sources)>;

  using Options = StepMemory::Options;

  KeyStepper(Stepper& stepper, PackedStore& store, MemoryBudget& budget, const Options& options);

  /// Takes over what another has learned, which must have the same Stepper, codec and budget.
  void inherit(KeyStepper& other);

  /// Expands as many of the first sources as suit its buffers, and returns their number. The consumer is
  /// called once or more. Afterwards batch() and sources() say which expansions were partial.
  [[nodiscard]] std::size_t expand(std::span<const StateId> sources, EdgeChoice choice, bool labelled,
                                   Tally& tally, const Consumer& consumer);
  /// For any number of sources, outside a round. It counts nothing, and leaves out the edges to unknown
  /// values.
  void look_ahead(std::span<const StateId> sources, EdgeChoice choice, const Consumer& consumer);
  /// Outside a round: those of the sources that have an edge to the key, some of them more than once.
  [[nodiscard]] std::vector<StateId> sources_of(const KeyWord* key, std::span<const StateId> sources);
  [[nodiscard]] const KeyCodec& codec() const { return codec_; }
  [[nodiscard]] const SourceBatch& batch() const { return batch_; }
  [[nodiscard]] const StateId* sources() const { return ids_.data(); }

  /// The states that have a successor with an unknown value. Their edges are not counted, and only some of
  /// them were consumed, so they must be expanded again once the codec has learned `unknown`.
  std::vector<StateId> postponed;
  UnknownValues unknown;

 private:
  /// What one way has cost lately.
  struct Cost {
    double seconds = 0;
    double states = 0;

    [[nodiscard]] double per_state() const { return seconds / states; }
  };

  [[nodiscard]] bool chooses_factored(std::size_t count) const;
  void note_cost(bool factored, std::size_t count, Clock::duration time);
  void load_sources(std::span<const StateId> sources);
  void expand_factored(std::size_t count, EdgeChoice choice);
  void expand_ordinarily(SourceIndex source, EdgeChoice choice, bool postpones, Tally& tally);
  void pack_successors();

  Stepper& stepper_;
  const KeyCodec& codec_;
  PackedStore::Reader reader_;
  MemoryBudget& budget_;
  const Options options_;
  const Consumer* consumer_ = nullptr;

  std::unique_ptr<FactoredSteps> factored_;
  std::size_t factored_words_ = 0;
  Cost factored_cost_;
  Cost ordinary_cost_;
  double seconds_until_trial_ = 0;
  std::size_t batch_size_ = most_sources;

  std::array<StateId, most_sources> ids_;
  std::vector<KeyWord> keys_;
  std::vector<KeyWord> unsorted_keys_;
  std::array<std::uint32_t, most_sources> shapes_;
  SourceBatch batch_;
  KeyEdges edges_;

  // For the Stepper: the state in hand, and what its edges so far have shown.
  KeyUnpacker unpacker_;
  Successors successors_;
  SourceIndex source_ = 0;
  StateView state_;
  Tally state_tally_;
  bool met_unknown_ = false;
};

}  // namespace trawl::engine
