#pragma once

#include <array>

#include "engine/keys/partition.hpp"
#include "engine/runtime/edge_sinks.hpp"
#include "engine/runtime/sent_cache.hpp"

namespace trawl::engine {

/// Expands states as bytes, with the model's Stepper, and keeps the order of their edges.
class ByteExpander final : public Expander {
 public:
  ByteExpander(WorkerContext& context, Stepper& stepper, Store::Handle& store, const Partition& partition);

  void expand_initial();
  void expand(std::span<const StateId> sources) override;
  void receive(const StateRouter::Arrival& batch) override;
  void forget_recent() override { sent_.forget(); }

 private:
  /// Origins are written this many at a time, which spares a branch that is hard to predict.
  static constexpr std::size_t origins_per_write = 8;
  /// About as many fetches as a core keeps under way.
  static constexpr std::size_t edges_per_hashing = 20;

  /// A state on its way to its owner.
  struct RoutedState {
    Candidate state;
    ByteView payload;
  };

  [[nodiscard]] EdgeSink& sink();
  void expand_states();
  void note_origins();
  void hash_edges();
  void flush();
  void set_aside_foreign();
  void send_foreign();
  void deliver(const TargetBatch& targets, int from);

  WorkerContext& context_;
  Stepper& stepper_;
  Store::Handle& store_;
  const Partition& partition_;
  StoringSink storing_sink_;
  PassSink pass_sink_;

  /// The sources that are in hand, and the one being expanded.
  const StateId* ids_ = nullptr;
  std::span<const StateView> states_;
  std::uint32_t current_ = 0;
  std::uint64_t sources_before_ = 0;

  Successors successors_;
  std::array<std::uint32_t, edges_per_flush + origins_per_write> origins_{};
  std::size_t origins_known_ = 0;
  std::array<std::uint64_t, edges_per_flush> hashes_{};
  std::size_t hashes_known_ = 0;

  TargetBatch outbound_;
  TargetBatch inbound_;
  std::array<RoutedState, edges_per_flush> foreign_;
  std::size_t foreign_count_ = 0;
  SentCache sent_;
};

}  // namespace trawl::engine
