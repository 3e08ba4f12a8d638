#pragma once

#include <vector>

#include "engine/keys/partition.hpp"
#include "engine/runtime/round.hpp"
#include "engine/stepping/key_stepper.hpp"

namespace trawl::engine {

/// Expands the states of a PackedStore, and stores or looks up their successors, all as keys. Between ranks
/// an edge is the bytes of its key that are in use, and then the words of its payload: for a proviso the
/// source, and for an EdgeVisitor the source and the marks.
class KeyExpander final : public Expander {
 public:
  KeyExpander(WorkerContext& context, Stepper& stepper, PackedStore& store, const Partition& partition,
              MemoryBudget& budget, const KeyStepper::Options& options);

  [[nodiscard]] KeyStepper& stepper() { return stepper_; }

  void expand(std::span<const StateId> sources) override;
  void receive(const StateRouter::Arrival& batch) override;
  void forget_recent() override { recent_words_ = 0; }

 private:
  [[nodiscard]] std::size_t payload_words(bool reduces) const;
  void consume(KeyEdges& edges, const SourceBatch& batch, const StateId* sources);
  template <class Words>
  void drop_recent(KeyEdges& edges, const SourceBatch& batch, Words words);
  void write_payloads(const KeyEdges& edges, const SourceBatch& batch, const StateId* sources);
  template <class Words, class PayloadWords>
  void send_foreign(KeyEdges& edges, Words words, PayloadWords payload);
  void tell_proviso(const KeyWord* keys, const StateId* sources, std::span<const StateId> ids, int from);
  void arrive(const KeyWord* keys, const std::uint64_t* payloads, std::size_t count, int from, bool reduces);

  WorkerContext& context_;
  PackedStore& store_;
  const Partition& partition_;
  KeyStepper stepper_;
  const KeyStepper::Consumer consumer_;
  const std::uint64_t most_proviso_bytes_;  ///< as much as for remembered steps

  /// Keys that this thread has lately stored or sent, each in the one place that its hash selects. Most
  /// repeats come soon, from steps that commute, and stop here without a read of the table or a message.
  std::vector<KeyWord> recent_;
  std::size_t recent_words_ = 0;
  unsigned recent_shift_ = 0;

  std::vector<std::uint64_t> payloads_;
  std::vector<KeyWord> foreign_;  ///< for each edge its owner, its key and its payload
  std::vector<KeyWord> inbound_keys_;
  std::vector<std::uint64_t> inbound_payloads_;
  std::vector<NumberedEdge> found_;
};

}  // namespace trawl::engine
